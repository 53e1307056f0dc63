"""`srbench run`."""

from typing import Any

import click

from srbench.api.run import run
from srbench.cli.group import ExitStatus
from srbench.cli.options import degradation_option, overlap_option, scale_option, tile_option
from srbench.cli.output import print_text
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
@click.option("--metrics", multiple=True, default=["psnr,ssim"], metavar="M,N", help="The metrics to score.")
@degradation_option
@click.option("--out", metavar="DIR", help="The run folder.  [default: a new one in results/local]")
@click.option("--limit", type=int, metavar="N", help="Use only the first N images of each data set.")
@click.option("--seed", default=0, help="The first seed.")
@click.option("--seeds", default=1, metavar="N", help="Run each image with N seeds, and average.")
@click.option("--no-speed", is_flag=True, help="Skip the speed measurement.")
@click.option("--device", default="auto", help="auto, cpu, cuda or cuda:N; or several, as in cuda:0,cuda:1.")
@click.option("--scheduler", metavar="ADDRESS", help="Do the work on this Dask cluster.")
@click.option(
    "--precision",
    type=click.Choice(list(PRECISIONS)),
    default="fp32",
    help="The precision of the forward pass that is scored and timed.",
)
@click.option("--compile", is_flag=True, help="Score and time each network through torch.compile.")
@tile_option
@overlap_option
@click.option("--save-images", is_flag=True, help="Save each output as a PNG in the run folder.")
@click.option("--no-cache", is_flag=True, help="Neither read from the cache nor write to it.")
def run_command(*, no_speed: bool, no_cache: bool, **options: Any) -> None:
    """Score and time methods, and write a run folder."""
    for name in ("methods", "datasets", "metrics"):
        options[name] = ",".join(options[name]) if options[name] else None
    results = run(speed=not no_speed, cache=not no_cache, **options)

    from srbench.report.tables.summary import summary_tables
    from srbench.report.tables.terminal import as_text

    print_text(as_text(summary_tables(results), for_terminal=True))
    click.echo(f"Saved in {results.folder}", err=True)
    if len(results.failed):
        click.echo(
            f"{len(results.failed)} of {len(results.summary)} rows failed; summary.csv says why.", err=True
        )
        raise click.exceptions.Exit(ExitStatus.FAILED)
