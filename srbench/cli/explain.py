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
    from srbench.report.terminal import print_explanation
    from srbench.runner.explain import explain

    found = explain(**options)
    print_explanation(found.title, found.scores, found.metric)
    click.echo(found.verdict)
