"""`srbench report`."""

from typing import Any

import click

from srbench.cli.options import against_option, reported_option


@click.command("report", context_settings={"show_default": True})
@click.argument("runs", nargs=-1, required=True, metavar="RUN...")
@click.option(
    "--output", default="report.html", metavar="FILE", help="The page to write. It needs no other file."
)
@click.option(
    "--figures", metavar="DIR", help="Also save each plot and crop grid in this folder, for a paper."
)
@click.option("--figure-format", type=click.Choice(["pdf", "png"]), default="pdf")
@click.option("--title", default="Super-resolution benchmark", help="The page's heading.")
@reported_option
@against_option
def report_command(**options: Any) -> None:
    """Write one HTML page with the leaderboard, plots and crops."""
    from srbench.api.write_report import write_report

    click.echo(write_report(**options))
