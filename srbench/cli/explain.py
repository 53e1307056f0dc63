"""`srbench explain`."""

from typing import Any

import click

from srbench.cli.shell import device_option, method_option, scale_option, seed_option, tile_option


@click.command("explain")
@method_option
@click.option("--dataset", required=True, metavar="X", help="A name, or a folder.")
@click.option("--claimed", required=True, type=float, help="The published PSNR in dB, or SSIM.")
@scale_option
@seed_option
@tile_option
@device_option
def explain_command(**options: Any) -> None:
    """Find the protocol or the mistake behind a published score."""
    from srbench.api.explain import DECIMALS, explain
    from srbench.report.console import new_table, show

    found = explain(**options)
    numbers = ["PSNR", "SSIM", "Off by"]
    table = new_table(["Convention", *numbers, "What it is"], numbers=numbers)
    for row in found.scores.to_dict("records"):
        scores = [f"{row[metric]:.{digits}f}" for metric, digits in DECIMALS.items()]
        table.add_row(
            row["convention"], *scores, f"{row['gap']:+z.{DECIMALS[found.metric]}f}", row["summary"]
        )
    show(found.title, table)
    click.echo(found.verdict)
