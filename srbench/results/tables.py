"""The columns of a run's CSV files, and how they are written and read back unchanged."""

import csv
import math
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any, TextIO, TypeAlias

import pandas as pd

from srbench.errors import InputError, one_line
from srbench.files import atomic
from srbench.results.rows import SummaryRow

Row: TypeAlias = dict[str, Any]
"""One line of a CSV file, by column name."""

IMAGE_KEY = ["method", "dataset", "image", "seed"]
COLUMNS = {
    "summary": [
        *("method", "dataset", "scale", "protocol", "degradation", "images", "status", "psnr", "ssim"),
        *("params", "macs", "latency_ms", "images_per_s", "mpix_per_s", "peak_memory_mb", "fit_s"),
        *("device", "origin", "training_data", "mse", "latency_iqr_ms", "batch", "batch_images_per_s"),
        *("precision", "seeds", "fingerprint", "error", "tile", "fit_device"),
    ],
    "images": [*IMAGE_KEY, "psnr", "ssim", "mse"],
    "timings": [*IMAGE_KEY, "kind", "batch", "seconds", "device"],
    "curves": [*IMAGE_KEY, "step", "loss", "value"],
}
TABLES_WITH_SCORES = ("summary", "images")
INTEGER_COLUMNS = {"scale", "images", "params", "macs", "batch", "seed", "seeds", "step", "tile"}
TEXT_COLUMNS = {
    *("method", "dataset", "image", "protocol", "degradation", "status", "device", "origin"),
    *("training_data", "precision", "fingerprint", "error", "kind", "loss", "fit_device"),
}
# Runs from before these columns were added open with them empty.
COLUMNS_ADDED_LATER = {"summary": {"tile", "fit_device"}, "timings": {"device"}}
# A spreadsheet runs text that starts like a formula, unless an apostrophe comes first.
ESCAPE = "'"
STARTS_TO_ESCAPE = ("=", "+", "-", "@", "\t", "\r", ESCAPE)
# Every other column of summary.csv is a metric.
SUMMARY_FIELDS = {each.name for each in fields(SummaryRow)} - {"scores"}


def columns_of(table: str, metrics: Iterable[str]) -> list[str]:
    """A table's columns in a run with these metrics."""
    if table not in TABLES_WITH_SCORES:
        return list(COLUMNS[table])
    return list(dict.fromkeys([*COLUMNS[table], *metrics]))


def write_table(path: Path, columns: list[str], rows: list[Row]) -> None:
    with (
        atomic(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        write_rows(file, columns, rows)


def write_rows(file: TextIO, columns: list[str], rows: list[Row], line_end: str = "\r\n") -> None:
    writer = csv.DictWriter(file, columns, lineterminator=line_end)
    writer.writeheader()
    writer.writerows({column: _escape_formula(value) for column, value in row.items()} for row in rows)


def _escape_formula(value: object) -> object:
    return ESCAPE + value if isinstance(value, str) and value.startswith(STARTS_TO_ESCAPE) else value


def read_table(path: Path, columns: list[str]) -> pd.DataFrame:
    try:
        # Read as text first: an image may be called "NA" or "0801", and floats must keep their last digit.
        frame = pd.read_csv(path, usecols=lambda name: name in columns, dtype=str, keep_default_na=False)
        for name in COLUMNS_ADDED_LATER.get(path.stem, set()).difference(frame):
            frame[name] = ""
        missing = [name for name in columns if name not in frame]
        if len(missing) > len(columns) // 2:
            raise ValueError("a spreadsheet may have saved it with semicolons or tabs")
        if missing:
            raise ValueError(f"it has no column {missing[0]}")
        return pd.DataFrame({name: _parse_column(frame[name]) for name in columns})
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8; a spreadsheet may have saved it. Restore it.") from error
    except (FileNotFoundError, ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged or missing ({one_line(error)}). Restore it.") from error


def _parse_column(column: "pd.Series[str]") -> "pd.Series[Any]":
    if column.name in TEXT_COLUMNS:
        return column.str.removeprefix(ESCAPE)
    if column.name in ("params", "macs") and column.str.contains("E", case=False).any():
        raise ValueError(f"a spreadsheet has rounded {column.name}")
    numbers = pd.Series([float(text or "nan") for text in column.tolist()], dtype=float)
    return numbers.astype("Int64") if column.name in INTEGER_COLUMNS else numbers


def summary_rows(summary: pd.DataFrame) -> list[SummaryRow]:
    """The summary's rows as typed records. A NaN, which is an empty value in the file, becomes None."""
    rows = []
    for line in summary.to_dict("records"):
        values = {str(column): value for column, value in line.items() if not is_nan(value)}
        scores = {column: value for column, value in values.items() if column not in SUMMARY_FIELDS}
        others = {column: value for column, value in values.items() if column in SUMMARY_FIELDS}
        rows.append(SummaryRow(scores=scores, **others))
    return rows


def summary_line(row: SummaryRow, metrics: Iterable[str]) -> Row:
    """A typed row as summary.csv has it in a run with these metrics: every column, in the file's order."""
    return {
        column: getattr(row, column) if column in SUMMARY_FIELDS else row.scores.get(column)
        for column in columns_of("summary", metrics)
    }


def is_nan(value: object) -> bool:
    return isinstance(value, float) and math.isnan(value)
