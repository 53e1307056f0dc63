"""What a leaderboard shows, and in which order."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from srbench.errors import InputError, look_up, some
from srbench.results.boards import Board, Line
from srbench.results.entries import Entry
from srbench.results.statistics import Difference, paired_difference

SIZES = {"params": "Params", "macs": "MACs"}
SPEEDS = {
    "images_per_s": "Images/s",
    "mpix_per_s": "Mpx/s",
    "latency_ms": "Latency ms",
    "batch_images_per_s": "Batched images/s",
    "batch": "Batch",
    "fit_s": "Fit s",
    "peak_memory_mb": "Memory MB",
}
TEXTS = {"origin": "Origin", "training_data": "Training data"}
USUAL = ["params", "macs", "images_per_s", "origin", "training_data"]


@dataclass(frozen=True, kw_only=True)
class View:
    columns: Sequence[str] | None = None
    sort: str | None = None
    """A column, or `METRIC@DATASET`."""
    reported: bool = False
    against: str | None = None

    def check(self, boards: list[Board]) -> None:
        metrics = {name: None for board in boards for name in all_metrics(board)}
        for column in self.columns or ():
            look_up("column", column, metrics | SIZES | SPEEDS | TEXTS)
        if self.sort:
            column, _, dataset = self.sort.partition("@")
            look_up(
                "column", column, metrics if dataset else {"method": ""} | metrics | SIZES | SPEEDS | TEXTS
            )
            if dataset:
                look_up(
                    "data set", dataset, {name: None for board in boards for name in board.datasets.values()}
                )
            if column in SPEEDS and any(len(board.hardware(column)) > 1 for board in boards):
                raise InputError(
                    "These speeds are from different hardware, so they cannot be sorted together."
                )
        for column in {*(self.columns or ()), self.sort or ""} & SPEEDS.keys():
            if not any(board.hardware(column) for board in boards):
                raise InputError(f"No run measured {column}. Leave it out, or run without --no-speed.")
        if self.against:
            names = {line.name: line.entries[0].row["method"] for board in boards for line in board.lines}
            if self.against not in names and (versions := [k for k in names if names[k] == self.against]):
                raise InputError(
                    f"The runs differ in {self.against}. Give --against one of: {some(versions)}."
                )
            look_up("method", self.against, names)

    def metrics(self, board: Board) -> dict[str, dict[str, Any]]:
        known = all_metrics(board)
        return (
            {name: known[name] for name in self.columns if name in known} if self.columns else board.metrics
        )

    def facts(self) -> list[str]:
        """The columns that belong to a method. The origin is always one of them."""
        chosen = [name for name in self.columns or USUAL if name in SIZES | SPEEDS | TEXTS]
        return list(dict.fromkeys([*chosen, "origin"]))

    def lines(self, board: Board) -> list[Line]:
        """Best first. By default, by the first metric over the data sets that the most methods have."""
        column, _, dataset = (self.sort or next(iter(self.metrics(board) or board.metrics))).partition("@")
        if column == "method" or column in TEXTS:
            return sorted(
                board.lines, key=lambda line: line.name if column == "method" else line.fact(column) or ""
            )
        if column in SIZES:
            return sorted(board.lines, key=lambda line: _last_if_empty(line.fact(column)))
        if column in SPEEDS:
            sign, hardware = -1 if column.endswith("_per_s") else 1, next(iter(board.hardware(column)), None)
            # A fit is timed on other images, so its images per second rank only against other fits'.
            apart = column == "images_per_s"
            return sorted(
                board.lines,
                key=lambda line: (
                    apart and line.zero_shot,
                    _last_if_empty(sign * line.speed(hardware, column)),
                ),
            )
        sign = -1 if all_metrics(board).get(column, {}).get("higher_is_better") else 1
        have = {
            fingerprint: sum(not math.isnan(line.score(fingerprint, column)) for line in board.lines)
            for fingerprint, name in board.datasets.items()
            if dataset in ("", name)
        }
        shared = [fingerprint for fingerprint, count in have.items() if count == max(have.values())] or [""]
        return sorted(
            board.lines,
            key=lambda line: _last_if_empty(sign * fmean(line.score(each, column) for each in shared)),
        )

    def difference(self, board: Board, line: Line, fingerprint: str, metric: str) -> Difference | None:
        """Of the line from the method named by `against`, where both have that score."""
        rival = next((each for each in board.lines if each.name == self.against and each is not line), None)
        ours, theirs = line.on(fingerprint, metric), rival and rival.on(fingerprint, metric)
        if not (ours and theirs and metric in ours.scores and metric in theirs.scores):
            return None
        higher = all_metrics(board)[metric]["higher_is_better"]
        return paired_difference(ours.scores[metric], theirs.scores[metric], higher_is_better=higher)


def all_metrics(board: Board) -> dict[str, dict[str, Any]]:
    return {name: metric for block in board.blocks for name, metric in block.run.manifest["metrics"].items()}


def published(entry: Entry) -> dict[str, Any]:
    """What the method's paper reports for this data set and scale, if anything."""
    row, name = entry.row, (entry.dataset.get("standard") or entry.row["dataset"]).lower()
    if re.search(r":(ensemble|backproject)=", entry.method["spec"]):
        return {}
    wanted = name, row["scale"], row["degradation"]
    return next((p for p in entry.method["published"] if (p["dataset"], p["scale"], "bicubic") == wanted), {})


def _last_if_empty(value: float | None) -> float:
    return math.inf if value is None or math.isnan(value) else value
