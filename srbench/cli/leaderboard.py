"""`srbench leaderboard`."""

from typing import Any

import click

from srbench.cli.options import against_option, reported_option
from srbench.cli.output import chosen_format, output_option, print_text, write_output


@click.command("leaderboard")
@click.argument("runs", nargs=-1, required=True, metavar="RUN...")
@click.option("--format", "given_format", type=click.Choice(["table", "csv", "json", "md", "latex"]))
@output_option
@click.option("--columns", metavar="A,B", help="The metrics, sizes and speeds to show, such as psnr,params.")
@click.option(
    "--sort",
    metavar="COLUMN",
    help="Sort best first. psnr@set14 sorts by one data set.  [default: the first metric]",
)
@reported_option
@against_option
def leaderboard_command(
    runs: tuple[str, ...], given_format: str | None, output: str | None, **options: Any
) -> None:
    """Merge run folders into a table."""
    from srbench.api.leaderboard import leaderboard

    text = leaderboard(runs, chosen_format(given_format, output), for_terminal=not output, **options)
    if output:
        write_output(text, output, runs)
    else:
        print_text(text)
