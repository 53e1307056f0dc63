"""The user's choices for a leaderboard: which columns it shows, its order, and what it is compared with."""

from collections.abc import Sequence
from dataclasses import dataclass

from srbench.errors import InputError, look_up, short_list
from srbench.results.leaderboards import Leaderboard
from srbench.results.records import MetricRecord

# The columns besides the metrics: each one's name in summary.csv, and its header.
SIZE_COLUMNS = {"params": "Params", "macs": "MACs"}
SPEED_COLUMNS = {
    "images_per_s": "Images/s",
    "mpix_per_s": "Mpx/s",
    "latency_ms": "Latency ms",
    "batch_images_per_s": "Batched images/s",
    "batch": "Batch",
    "fit_s": "Fit s",
    "peak_memory_mb": "Memory MB",
}
TEXT_COLUMNS = {"origin": "Origin", "training_data": "Training data"}
METHOD_COLUMNS = SIZE_COLUMNS | SPEED_COLUMNS | TEXT_COLUMNS
DEFAULT_METHOD_COLUMNS = ["params", "macs", "images_per_s", "origin", "training_data"]


def is_throughput(column: str) -> bool:
    """Whether higher is better in this speed column."""
    return column.endswith("_per_s")


@dataclass(frozen=True, kw_only=True)
class LeaderboardOptions:
    """The flags of `srbench leaderboard` that have these names."""

    columns: Sequence[str] | None = None
    sort: str | None = None
    """A column, or `METRIC@DATASET`."""
    reported: bool = False
    against: str | None = None

    def metrics(self, leaderboard: Leaderboard) -> dict[str, MetricRecord]:
        """The metrics that get a column under each data set."""
        if not self.columns:
            return leaderboard.requested_metrics
        stored = leaderboard.stored_metrics
        return {name: stored[name] for name in self.columns if name in stored}

    def main_metric(self, leaderboard: Leaderboard) -> str:
        """The first metric shown. If none is shown, the first that the runs were asked for."""
        return next(iter(self.metrics(leaderboard) or leaderboard.requested_metrics))

    def method_columns(self) -> list[str]:
        """The columns that do not depend on the data set. The origin is always one of them."""
        chosen = [name for name in self.columns or DEFAULT_METHOD_COLUMNS if name in METHOD_COLUMNS]
        return list(dict.fromkeys([*chosen, "origin"]))

    def validate(self, leaderboards: list[Leaderboard]) -> None:
        """Raises InputError for a name that the runs do not have, or an order that would mislead."""
        metrics = [name for leaderboard in leaderboards for name in leaderboard.stored_metrics]
        for column in self.columns or ():
            _require_known("column", column, [*metrics, *METHOD_COLUMNS])
        if self.sort:
            _validate_sort(self.sort, metrics, leaderboards)
        for column in [*(self.columns or ()), self.sort or ""]:
            if column in SPEED_COLUMNS and not any(each.timing_setups(column) for each in leaderboards):
                raise InputError(f"No run measured {column}. Leave it out, or run without --no-speed.")
        if self.against:
            _validate_against(self.against, leaderboards)


def _validate_sort(sort: str, metrics: list[str], leaderboards: list[Leaderboard]) -> None:
    column, _, dataset = sort.partition("@")
    if dataset:
        _require_known("column", column, metrics)
        _require_known(
            "data set", dataset, [name for each in leaderboards for name in each.datasets.values()]
        )
    else:
        _require_known("column", column, ["method", *metrics, *METHOD_COLUMNS])
    if column in SPEED_COLUMNS and any(len(each.timing_setups(column)) > 1 for each in leaderboards):
        raise InputError(
            "These speeds are from different hardware, so they cannot be sorted together. "
            "Sort by another column."
        )


def _validate_against(against: str, leaderboards: list[Leaderboard]) -> None:
    method_by_row = {row.name: row.method_name for leaderboard in leaderboards for row in leaderboard.rows}
    rows_of_that_method = [name for name, method in method_by_row.items() if method == against]
    if against not in method_by_row and rows_of_that_method:
        raise InputError(
            f"{against} has several rows. Give --against one of: {short_list(rows_of_that_method)}."
        )
    look_up("method", against, method_by_row)


def _require_known(kind: str, name: str, known: list[str]) -> None:
    look_up(kind, name, dict.fromkeys(known))
