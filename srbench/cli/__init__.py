"""The command line: a thin layer over the Python API, with a file for each command."""

import click

from srbench.cli.cache import cache_command
from srbench.cli.compare import compare_command
from srbench.cli.explain import explain_command
from srbench.cli.fetch import fetch_command
from srbench.cli.group import CommandGroup
from srbench.cli.leaderboard import leaderboard_command
from srbench.cli.listing import list_command
from srbench.cli.report import report_command
from srbench.cli.run import run_command
from srbench.cli.train import train_command
from srbench.cli.upscale import upscale_command

COMMANDS = [
    run_command,
    list_command,
    leaderboard_command,
    compare_command,
    report_command,
    explain_command,
    upscale_command,
    train_command,
    fetch_command,
    cache_command,
]


@click.group(cls=CommandGroup, commands=COMMANDS)
@click.version_option(package_name="srbench-harness", prog_name="srbench")
def main() -> None:
    """Compare single-image super-resolution methods, all measured the same way."""
