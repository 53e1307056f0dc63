"""Checks a run's tables against each other and against run.json, to find what a spreadsheet changed."""

from pathlib import Path

import numpy as np
import pandas as pd

from srbench.errors import InputError
from srbench.metrics.protocols import PROTOCOLS
from srbench.results.records import RunRecord
from srbench.results.tables import IMAGE_KEY, summary_rows

# A spreadsheet that keeps ten digits has changed nothing that a table shows.
RELATIVE_TOLERANCE = 1e-7
MAYBE_ROUNDED = "a spreadsheet may have rounded one"


class _DamagedTableError(Exception):
    def __init__(self, table: str, cause: str) -> None:
        self.table = table
        self.cause = cause


def require_consistent(folder: Path, record: RunRecord, tables: dict[str, pd.DataFrame]) -> None:
    try:
        _check_row_counts(record, tables)
        _check_names(record, tables)
        _check_no_row_is_repeated(tables)
        _check_means(record, tables["summary"], tables["images"])
        _check_latencies(tables["summary"], tables["timings"])
    except _DamagedTableError as error:
        raise InputError(
            f"{folder / error.table}.csv is damaged: {error.cause}. Restore it, or repeat the run."
        ) from None


def _check_row_counts(record: RunRecord, tables: dict[str, pd.DataFrame]) -> None:
    for name, table in tables.items():
        if len(table) != record.rows[name]:
            raise _DamagedTableError(name, f"it has {len(table)} rows of {record.rows[name]}")


def _check_names(record: RunRecord, tables: dict[str, pd.DataFrame]) -> None:
    datasets = record.datasets.values()
    known = {
        "method": set(record.methods),
        "dataset": set(record.datasets),
        "image": {image for dataset in datasets for image in dataset.images},
        "fingerprint": {dataset.fingerprint for dataset in datasets},
    }
    for name, table in tables.items():
        for column in known.keys() & set(table.columns):
            if unknown := set(table[column].unique()) - known[column] - {""}:
                cause = f"run.json has no {column} {min(unknown)!r}; a spreadsheet may have rewritten it"
                raise _DamagedTableError(name, cause)


def _check_no_row_is_repeated(tables: dict[str, pd.DataFrame]) -> None:
    for name, key in (("summary", ["method", "dataset"]), ("images", IMAGE_KEY)):
        if tables[name].duplicated(key).any():
            raise _DamagedTableError(name, "it has a row twice")


def _check_means(record: RunRecord, summary: pd.DataFrame, images: pd.DataFrame) -> None:
    protocol = PROTOCOLS.get(record.settings.protocol, PROTOCOLS["y"])
    positions_by_row = images.groupby(["method", "dataset"]).indices
    image_scores = {metric: images[metric].to_numpy() for metric in record.metrics}
    for row in summary_rows(summary):
        if row.status != "ok":
            continue
        subject = f"{row.method} on {row.dataset}"
        positions = positions_by_row.get((row.method, row.dataset), [])
        if len(positions) != row.images * row.seeds:
            raise _DamagedTableError("images", f"it lacks images of {subject}")
        for metric, scores in image_scores.items():
            mean = protocol.mean(metric, scores[positions].tolist())
            if not np.isclose(mean, row.scores.get(metric, np.nan), rtol=RELATIVE_TOLERANCE, atol=1e-12):
                cause = f"{metric} of {subject} is not the mean in images.csv; {MAYBE_ROUNDED}"
                raise _DamagedTableError("summary", cause)


def _check_latencies(summary: pd.DataFrame, timings: pd.DataFrame) -> None:
    single_passes = timings[(timings["kind"] == "forward") & (timings["batch"] == 1)]
    median_seconds = single_passes.groupby("method")["seconds"].median()
    timed = summary.dropna(subset="latency_ms")
    expected_ms = 1000 * timed["method"].map(median_seconds).astype(float)
    if not np.allclose(expected_ms, timed["latency_ms"], rtol=1e-4) or not (timings["seconds"] > 0).all():
        raise _DamagedTableError("timings", f"it does not give summary.csv's latencies; {MAYBE_ROUNDED}")
