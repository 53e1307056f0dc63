"""Reads a run folder."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from srbench.errors import InputError, one_line
from srbench.files import read_json, user_path
from srbench.results.consistency import require_consistent
from srbench.results.tables import COLUMNS, columns_of, read_table

FORMAT = 1
MANIFEST = "run.json"
PARTS = {"settings", "methods", "datasets", "metrics", "speed_input", "hardware", "versions", "rows"}


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """A finished run. Each frame is the CSV file of its name, and `manifest` is run.json."""

    folder: Path
    manifest: dict[str, Any]
    summary: pd.DataFrame
    images: pd.DataFrame
    timings: pd.DataFrame
    curves: pd.DataFrame

    @property
    def failed(self) -> pd.DataFrame:
        """The summary's rows that have no scores. Their `error` says why."""
        return self.summary[self.summary["status"] != "ok"]

    def __repr__(self) -> str:
        shown = ["method", "dataset", "status", *self.manifest["settings"]["metrics"], "params", "origin"]
        return f"Results of {self.folder}\n{self.summary[shown].to_string(index=False)}"


def load(folder: str | Path) -> Results:
    """Opens a run folder."""
    folder = user_path(folder)
    if not (folder / MANIFEST).is_file():
        raise InputError(
            f"{folder} is not a run: it has no {MANIFEST}. Give a folder that `srbench run` wrote."
        )
    manifest = read_json(folder / MANIFEST)
    stored_format = manifest.get("format")
    if not isinstance(stored_format, int):
        raise InputError(f"{folder} is not a run: its {MANIFEST} is not srbench's.")
    if stored_format > FORMAT:
        raise InputError(f"{folder} has format {stored_format}, from a newer srbench. Upgrade to open it.")
    if not manifest.get("finished"):
        raise InputError(f"The run in {folder} did not finish. Repeat its command with --out {folder}.")
    if lacking := PARTS - manifest.keys():
        raise InputError(f"{folder / MANIFEST} is damaged: it has no {min(lacking)}. Restore it.")
    try:
        tables = {
            name: read_table(folder / f"{name}.csv", columns_of(name, manifest["metrics"]))
            for name in COLUMNS
        }
        require_consistent(folder, manifest, tables)
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{folder / MANIFEST} is damaged ({one_line(error)}). Restore it.") from error
    return Results(folder, manifest, **tables)


def require_outside(output: Path, run_folders: Iterable[Path]) -> None:
    """Refuses an output file that is one of the runs' own."""
    names = [MANIFEST, *(f"{table}.csv" for table in COLUMNS)]
    if output.exists() and any(output.samefile(folder / name) for folder in run_folders for name in names):
        raise InputError(f"{output} is part of a run. Give --output another file.")
