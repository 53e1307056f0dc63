"""`srbench upscale`."""

from typing import Any

import click

from srbench.api.upscale import upscale
from srbench.cli.options import (
    device_option,
    method_option,
    overlap_option,
    scale_option,
    seed_option,
    tile_option,
)


@click.command("upscale")
@click.argument("images", nargs=-1, required=True, metavar="IMAGE...")
@method_option
@click.option("--output", required=True, metavar="PATH", help="A file for one image, or a folder.")
@click.option("--overwrite", is_flag=True, help="Replace earlier outputs. An input is never replaced.")
@scale_option
@tile_option
@overlap_option
@seed_option
@device_option
def upscale_command(**options: Any) -> None:
    """Upscale your own pictures, or folders, with any method."""
    for path in upscale(**options):
        click.echo(path)
