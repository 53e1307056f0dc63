"""`--format` and `--output`, for the commands that read runs."""

from collections.abc import Iterable
from pathlib import Path

import click

from srbench.files import user_path

FORMAT_BY_SUFFIX = {".csv": "csv", ".json": "json", ".md": "md", ".tex": "latex", ".xml": "junit"}

output_option = click.option(
    "--output", metavar="FILE", help="Write to this file. Its ending sets the default format."
)


def chosen_format(given: str | None, output: str | None) -> str:
    return given or FORMAT_BY_SUFFIX.get(Path(output or "").suffix.lower(), "table")


def write_output(text: str, output: str, runs: Iterable[str]) -> None:
    from srbench.results.folder import refuse_overwriting_runs

    path = user_path(output)
    refuse_overwriting_runs(path, map(user_path, runs))
    path.parent.mkdir(parents=True, exist_ok=True)
    # Written in place, with no draft to rename, since it may be a pipe or a file that a CI system holds open.
    path.write_text(text, "utf-8")


def print_text(text: str) -> None:
    """Prints text as it is. It has styles only if stdout is a terminal, so click must not strip them."""
    click.echo(text, nl=False, color=True)
