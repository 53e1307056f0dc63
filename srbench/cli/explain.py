"""`srbench explain`."""

from typing import Any

import click

from srbench.cli.options import device_option, method_option, scale_option, seed_option, tile_option


@click.command("explain")
@method_option
@click.option("--dataset", required=True, metavar="X", help="A data set's name, or a folder of HR images.")
@click.option("--claimed", required=True, type=float, help="The published PSNR in dB, or SSIM.")
@scale_option
@seed_option
@tile_option
@device_option
def explain_command(**options: Any) -> None:
    """Find the protocol or the mistake behind a published score."""
    from srbench.api.explain import DECIMALS, explain
    from srbench.report.tables.terminal import new_rich_table, print_rich_table

    explanation = explain(**options)
    numeric = ["PSNR", "SSIM", "Off by"]
    table = new_rich_table(["Convention", *numeric, "What it is"], numeric)
    for row in explanation.scores.to_dict("records"):
        scores = [f"{row[metric]:.{digits}f}" for metric, digits in DECIMALS.items()]
        gap = f"{row['gap']:+z.{DECIMALS[explanation.metric]}f}"
        table.add_row(row["convention"], *scores, gap, row["summary"])
    print_rich_table(explanation.title, table)
    click.echo(explanation.verdict)
