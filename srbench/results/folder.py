"""Reads run folders."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import msgspec
import pandas as pd

from srbench.errors import InputError, one_line
from srbench.files import read_json, user_path
from srbench.results.consistency import require_consistent
from srbench.results.records import FORMAT, RunRecord
from srbench.results.tables import COLUMNS, columns_of, read_table

MANIFEST = "run.json"


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """A finished run, as `srbench.run` and `srbench.load` return it."""

    folder: Path
    """The run folder."""
    manifest: dict[str, Any]
    """The content of run.json, as plain dictionaries and lists."""
    record: RunRecord
    """The same content as typed records, as in `results.record.settings.scale`."""
    summary: pd.DataFrame
    """summary.csv: a row for each method on each data set, with its mean scores, size and speed."""
    images: pd.DataFrame
    """images.csv: the scores of each method on each image, with each seed."""
    timings: pd.DataFrame
    """timings.csv: every timed sample, in seconds."""
    curves: pd.DataFrame
    """curves.csv: the loss curves of zero-shot fits."""

    @property
    def failed(self) -> pd.DataFrame:
        """The summary's rows that have no scores. Their `error` column says why."""
        return self.summary[self.summary["status"] != "ok"]

    def __repr__(self) -> str:
        columns = ["method", "dataset", "status", *self.record.settings.metrics, "params", "origin"]
        return f"Results of {self.folder}\n{self.summary[columns].to_string(index=False)}"


AnyRun: TypeAlias = str | Path | Results
"""The path of a run folder, or a run that is already open."""


def load(folder: str | Path) -> Results:
    """Opens a run folder. Raises InputError if it is unfinished, damaged or of a newer format."""
    folder = user_path(folder)
    manifest = _read_finished_manifest(folder)
    try:
        # Not strict: earlier releases stored settings as they were given, such as 0 for False.
        record = msgspec.convert(manifest, RunRecord, strict=False)
        tables = {
            name: read_table(folder / f"{name}.csv", columns_of(name, record.metrics)) for name in COLUMNS
        }
        require_consistent(folder, record, tables)
    except (msgspec.ValidationError, KeyError, TypeError) as error:
        raise InputError(f"{folder / MANIFEST} is damaged ({one_line(error)}). Restore it.") from error
    return Results(folder, manifest, record, **tables)


def _read_finished_manifest(folder: Path) -> dict[str, Any]:
    """These checks come before the typed record, which a file of another format would not fit."""
    if not (folder / MANIFEST).is_file():
        raise InputError(
            f"{folder} is not a run: it has no {MANIFEST}. Give a folder that `srbench run` wrote."
        )
    manifest = read_json(folder / MANIFEST)
    stored_format = manifest.get("format")
    if not isinstance(stored_format, int):
        raise InputError(f"{folder} is not a run: srbench did not write its {MANIFEST}.")
    if stored_format > FORMAT:
        raise InputError(f"{folder} has format {stored_format}, from a newer srbench. Upgrade to open it.")
    if not manifest.get("finished"):
        raise InputError(f"The run in {folder} did not finish. Repeat its command with --out {folder}.")
    return manifest


def open_run(run: AnyRun) -> Results:
    return run if isinstance(run, Results) else load(run)


def open_runs(runs: AnyRun | Iterable[AnyRun]) -> dict[str, Results]:
    """Opens each run once, and names it by as many of its path's last parts as tell the runs apart."""
    if isinstance(runs, str | Path | Results):
        runs = [runs]
    by_path = {run.folder.resolve().parts: run for run in map(open_run, runs)}
    if not by_path:
        raise InputError("No run was named. Give at least one folder that `srbench run` wrote.")
    depth = 1
    while len({parts[-depth:] for parts in by_path}) < len(by_path):
        depth += 1
    return {Path(*parts[-depth:]).as_posix(): run for parts, run in by_path.items()}


def refuse_overwriting_runs(output: Path, run_folders: Iterable[Path]) -> None:
    """Refuses an output file that is run.json or a table of one of these runs."""
    names = [MANIFEST, *(f"{table}.csv" for table in COLUMNS)]
    if output.exists() and any(output.samefile(folder / name) for folder in run_folders for name in names):
        raise InputError(f"{output} is part of a run. Give --output another file.")
