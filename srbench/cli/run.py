"""`srbench run`."""

from typing import Any

import click

from srbench.api.run import run
from srbench.cli.shell import (
    ExitStatus,
    degradation_option,
    overlap_option,
    scale_option,
    tile_option,
)
from srbench.engine.request import PRECISIONS


@click.command("run", context_settings={"show_default": True})
@click.option(
    "--methods",
    multiple=True,
    metavar="A,B",
    help="Each is name[:option=value...]; `srbench list` shows them.  [default: the main built-in ones]",
)
@click.option(
    "--datasets", multiple=True, default=["sample"], metavar="X,Y", help="Names, or folders of HR images."
)
@scale_option
@click.option("--protocol", default="y", help="What part of each image is scored.")
@click.option("--metrics", multiple=True, default=["psnr,ssim"], metavar="M,N", help="What is measured.")
@degradation_option
@click.option("--out", metavar="DIR", help="The run folder.  [default: a new one in results/local]")
@click.option("--limit", type=int, metavar="N", help="Only the first N images of each data set.")
@click.option("--seed", default=0, help="The first seed.")
@click.option("--seeds", default=1, metavar="N", help="Run each image with N seeds, and average.")
@click.option("--no-speed", is_flag=True, help="Skip the speed measurement.")
@click.option("--device", default="auto", help="auto, cpu, cuda or cuda:N; or several, as in cuda:0,cuda:1.")
@click.option("--scheduler", metavar="ADDRESS", help="Do the work on this Dask cluster.")
@click.option(
    "--precision",
    type=click.Choice(list(PRECISIONS)),
    default="fp32",
    help="Of the pass that is scored and timed.",
)
@click.option("--compile", is_flag=True, help="Score and time each network through torch.compile.")
@tile_option
@overlap_option
@click.option("--save-images", is_flag=True, help="Keep each output as a PNG in the run folder.")
@click.option("--no-cache", is_flag=True, help="Neither reuse nor keep outputs and scores.")
def run_command(*, no_speed: bool, no_cache: bool, **options: Any) -> None:
    """Score and time methods, and write a run folder."""
    for name in ("methods", "datasets", "metrics"):
        options[name] = ",".join(options[name]) if options[name] else None
    results = run(speed=not no_speed, cache=not no_cache, **options)

    from srbench.report.terminal import print_summary

    print_summary(results)
    click.echo(f"Saved in {results.folder}", err=True)
    if len(results.failed):
        click.echo(
            f"{len(results.failed)} of {len(results.summary)} rows failed; summary.csv says why.", err=True
        )
        raise click.exceptions.Exit(ExitStatus.FAILED)
