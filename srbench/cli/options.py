"""The options that several commands share."""

import click

from srbench.results.records import DEFAULT_TILE_OVERLAP

device_option = click.option(
    "--device", default="auto", show_default=True, help="auto, cpu, cuda or cuda:N. auto prefers a GPU."
)
method_option = click.option(
    "--method", required=True, metavar="M", help="Written as name[:option=value...]."
)
scale_option = click.option("--scale", default=4, show_default=True, help="The upscaling factor.")
seed_option = click.option("--seed", default=0, show_default=True, help="The random seed for zero-shot fits.")
degradation_option = click.option(
    "--degradation",
    default="bicubic",
    show_default=True,
    metavar="D",
    help="How the LR images are made, such as blur+noise.",
)
tile_option = click.option(
    "--tile", type=int, metavar="N", help="Upscale N x N input pixels at a time, to need less memory."
)
overlap_option = click.option(
    "--tile-overlap",
    default=DEFAULT_TILE_OVERLAP,
    show_default=True,
    metavar="N",
    help="How many extra input pixels a tile gets on each side.",
)
against_option = click.option(
    "--against", metavar="METHOD", help="Add each method's paired difference from this one."
)
reported_option = click.option(
    "--reported", is_flag=True, help="Show each paper's figures beside the measured ones."
)
