"""`srbench leaderboard`."""

from typing import Any

import click

from srbench.cli.output import chosen_format, output_option, write_output

against_option = click.option("--against", metavar="METHOD", help="Add paired differences from this method.")
reported_option = click.option(
    "--reported", is_flag=True, help="Show each paper's figures beside the measured ones."
)


@click.command("leaderboard")
@click.argument("runs", nargs=-1, required=True, metavar="RUN...")
@click.option("--format", "given_format", type=click.Choice(["table", "csv", "json", "md", "latex"]))
@output_option
@click.option("--columns", metavar="A,B", help="Metrics, sizes and speeds, such as psnr,params.")
@click.option(
    "--sort", metavar="COLUMN", help="Best first; psnr@set14 takes one data set.  [default: the first metric]"
)
@reported_option
@against_option
def leaderboard_command(
    runs: tuple[str, ...], given_format: str | None, output: str | None, **options: Any
) -> None:
    """Merge run folders into a table."""
    from srbench.report.leaderboard import leaderboard

    text = leaderboard(runs, chosen_format(given_format, output), for_terminal=not output, **options)
    if output:
        write_output(text, output, runs)
    else:
        click.echo(text, nl=False, color=True)
