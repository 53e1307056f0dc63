"""`srbench fetch`."""

from typing import Any

import click

from srbench.api.fetch import fetch
from srbench.cli.options import degradation_option, scale_option


@click.command("fetch")
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
@click.option("--lr", metavar="DIR", help="Also write each set's LR images, as DIR/NAME/IMAGE.png.")
@scale_option
@degradation_option
def fetch_command(names: tuple[str, ...], **options: Any) -> None:
    """Download data sets, and print the folder of each."""
    for folder in fetch(",".join(names), **options):
        click.echo(folder)
