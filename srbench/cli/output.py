"""`--format` and `--output`, for the commands that read runs."""

from collections.abc import Iterable
from pathlib import Path

import click

from srbench.files import user_path

BY_SUFFIX = {".csv": "csv", ".json": "json", ".md": "md", ".tex": "latex", ".xml": "junit"}

output_option = click.option(
    "--output", metavar="FILE", help="Write there. Its ending sets the default format."
)


def chosen_format(given: str | None, output: str | None) -> str:
    return given or BY_SUFFIX.get(Path(output or "").suffix.lower(), "table")


def write_output(text: str, output: str, runs: Iterable[str]) -> None:
    from srbench.results.folder import require_outside

    path = user_path(output)
    require_outside(path, map(user_path, runs))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")  # in place, since it may be a pipe or a CI system's own file
