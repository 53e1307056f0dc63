"""The command line: a thin layer over the Python API, with a file for each command."""

import click

from srbench.cli.listing import list_command
from srbench.cli.run import run_command
from srbench.cli.shell import Shell
from srbench.cli.train import train_command


@click.group(cls=Shell, commands=[run_command, list_command, train_command])
@click.version_option(package_name="srbench-harness", prog_name="srbench")
def main() -> None:
    """Compare single-image super-resolution methods, all measured the same way."""
