"""The columns of a run's CSV files, and how they are written and read back unchanged."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO, TypeAlias

import pandas as pd

from srbench.errors import InputError, one_line
from srbench.files import atomic

Row: TypeAlias = dict[str, Any]

KEY = ["method", "dataset", "image", "seed"]
COLUMNS = {
    "summary": [
        *("method", "dataset", "scale", "protocol", "degradation", "images", "status", "psnr", "ssim"),
        *("params", "macs", "latency_ms", "images_per_s", "mpix_per_s", "peak_memory_mb", "fit_s"),
        *("device", "origin", "training_data", "mse", "latency_iqr_ms", "batch", "batch_images_per_s"),
        *("precision", "seeds", "fingerprint", "error", "tile", "fit_device"),
    ],
    "images": [*KEY, "psnr", "ssim", "mse"],
    "timings": [*KEY, "kind", "batch", "seconds", "device"],
    "curves": [*KEY, "step", "loss", "value"],
}
SCORED_TABLES = ("summary", "images")
WHOLE_NUMBERS = {"scale", "images", "params", "macs", "batch", "seed", "seeds", "step", "tile"}
# Runs from before these columns were added open with them empty.
LATER_COLUMNS = {"summary": {"tile", "fit_device"}, "timings": {"device"}}
TEXT = {"method", "dataset", "image", "protocol", "degradation", "status", "device", "origin"} | {
    *("training_data", "precision", "fingerprint", "error", "kind", "loss", "fit_device")
}
# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
GUARD = "'"
GUARDED_STARTS = ("=", "+", "-", "@", "\t", "\r", GUARD)


@dataclass
class Rows:
    summary: list[Row] = field(default_factory=list)
    images: list[Row] = field(default_factory=list)
    timings: list[Row] = field(default_factory=list)
    curves: list[Row] = field(default_factory=list)

    def extend(self, other: "Rows") -> None:
        for name, table in vars(self).items():
            table += getattr(other, name)


def columns_of(table: str, metrics: Iterable[str]) -> list[str]:
    return list(dict.fromkeys([*COLUMNS[table], *(metrics if table in SCORED_TABLES else ())]))


def write_table(path: Path, columns: list[str], rows: list[Row]) -> None:
    with (
        atomic(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        write_rows(file, columns, rows)


def write_rows(file: TextIO, columns: list[str], rows: list[Row], line_end: str = "\r\n") -> None:
    writer = csv.DictWriter(file, columns, lineterminator=line_end)
    writer.writeheader()
    writer.writerows({column: _guarded(value) for column, value in row.items()} for row in rows)


def read_table(path: Path, columns: list[str]) -> pd.DataFrame:
    try:
        # As text first: an image may be called "NA" or "0801", and floats must keep their last digit.
        frame = pd.read_csv(path, usecols=columns.__contains__, dtype=str, keep_default_na=False)
        frame = frame.assign(**dict.fromkeys(LATER_COLUMNS.get(path.stem, set()).difference(frame), ""))
        if lacking := [name for name in columns if name not in frame]:
            other_separator = len(lacking) > len(columns) // 2
            raise ValueError(
                "a spreadsheet may have saved it with semicolons or tabs"
                if other_separator
                else f"it has no column {lacking[0]}"
            )
        return pd.DataFrame({name: _parsed(frame[name]) for name in columns})
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8; a spreadsheet may have saved it. Restore it.") from error
    except (FileNotFoundError, ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged or missing ({one_line(error)}). Restore it.") from error


def _parsed(column: "pd.Series[str]") -> "pd.Series[Any]":
    if column.name in TEXT:
        return column.str.removeprefix(GUARD)
    if column.name in ("params", "macs") and column.str.contains("E", case=False).any():
        raise ValueError(f"a spreadsheet has rounded {column.name}")
    numbers = pd.Series([float(text or "nan") for text in column.tolist()], dtype=float)
    return numbers.astype("Int64") if column.name in WHOLE_NUMBERS else numbers


def _guarded(value: object) -> object:
    return GUARD + value if isinstance(value, str) and value.startswith(GUARDED_STARTS) else value
