"""Reads a run folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from srbench.errors import InputError
from srbench.files import read_json, user_path
from srbench.results.tables import COLUMNS, columns_of, read_table

FORMAT = 1
MANIFEST = "run.json"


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
    tables = {
        name: read_table(folder / f"{name}.csv", columns_of(name, manifest["metrics"])) for name in COLUMNS
    }
    for name, table in tables.items():
        if len(table) != (written := manifest["rows"][name]):
            raise InputError(
                f"{folder / name}.csv is damaged: it has {len(table)} rows of {written}. Restore it."
            )
    return Results(folder, manifest, **tables)
