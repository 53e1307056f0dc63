"""The columns of a run's CSV files, and how they are written and read back unchanged."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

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
        *("precision", "seeds", "fingerprint", "error"),
    ],
    "images": [*KEY, "psnr", "ssim", "mse"],
    "timings": [*KEY, "kind", "batch", "seconds"],
    "curves": [*KEY, "step", "loss", "value"],
}
SCORED_TABLES = ("summary", "images")
WHOLE_NUMBERS = {"scale", "images", "params", "macs", "batch", "seed", "seeds", "step"}
TEXT = {"method", "dataset", "image", "protocol", "degradation", "status", "device", "origin"} | {
    *("training_data", "precision", "fingerprint", "error", "kind", "loss")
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


def columns_of(table: str, metrics: Iterable[str]) -> list[str]:
    return list(dict.fromkeys([*COLUMNS[table], *(metrics if table in SCORED_TABLES else ())]))


def write_table(path: Path, columns: list[str], rows: list[Row]) -> None:
    with (
        atomic(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        writer.writerows({column: _guarded(value) for column, value in row.items()} for row in rows)


def read_table(path: Path, columns: list[str]) -> pd.DataFrame:
    types = {
        name: "str" if name in TEXT else "Int64" if name in WHOLE_NUMBERS else "float64" for name in columns
    }
    # An image may be called "NA" or "0801", so text columns are never interpreted.
    missing = {name: ["", "nan"] for name in columns if name not in TEXT}
    try:
        frame = pd.read_csv(
            path,
            usecols=columns,
            dtype=types,
            keep_default_na=False,
            na_values=missing,
            float_precision="round_trip",
        )
    except (FileNotFoundError, ValueError, TypeError) as error:
        raise InputError(
            f"{path} is damaged or missing ({one_line(error)}). Restore it or run again."
        ) from error
    for name in TEXT.intersection(columns):
        frame[name] = frame[name].str.removeprefix(GUARD)
    return frame


def _guarded(value: object) -> object:
    return GUARD + value if isinstance(value, str) and value.startswith(GUARDED_STARTS) else value
