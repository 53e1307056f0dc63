"""The order of a leaderboard's rows, and which scores are marked as best and second best."""

import math
from statistics import fmean

from srbench.report.tables.layout import Mark
from srbench.report.tables.options import (
    SIZE_COLUMNS,
    SPEED_COLUMNS,
    TEXT_COLUMNS,
    LeaderboardOptions,
    is_throughput,
)
from srbench.results.leaderboards import Leaderboard, LeaderboardRow


def sorted_rows(leaderboard: Leaderboard, options: LeaderboardOptions) -> list[LeaderboardRow]:
    """Best first, by the column that the user chose or else by the first metric."""
    column, _, dataset = (options.sort or options.main_metric(leaderboard)).partition("@")
    rows = leaderboard.rows
    if column == "method":
        return sorted(rows, key=lambda row: row.name)
    if column in TEXT_COLUMNS:
        return sorted(rows, key=lambda row: row.method_column(column) or "")
    if column in SIZE_COLUMNS:
        return sorted(rows, key=lambda row: _last_if_empty(row.method_column(column)))
    if column in SPEED_COLUMNS:
        return _sorted_by_speed(leaderboard, column)
    return _sorted_by_score(leaderboard, column, dataset)


def _sorted_by_speed(leaderboard: Leaderboard, column: str) -> list[LeaderboardRow]:
    setup = next(iter(leaderboard.timing_setups(column)), None)
    sign = -1 if is_throughput(column) else 1

    def key(row: LeaderboardRow) -> tuple[bool, float]:
        # A fit is timed on images of other sizes, so its images per second rank only against other fits'.
        ranks_apart = column == "images_per_s" and row.speed_includes_fit(column)
        return ranks_apart, _last_if_empty(sign * row.speed(setup, column))

    return sorted(leaderboard.rows, key=key)


def _sorted_by_score(leaderboard: Leaderboard, metric: str, dataset: str) -> list[LeaderboardRow]:
    """By the score on the named data set. Without a name, by the mean over the sets that most rows have."""
    rows = leaderboard.rows
    scored_rows = {}
    for fingerprint, name in leaderboard.datasets.items():
        if dataset in ("", name):
            scored_rows[fingerprint] = sum(not math.isnan(row.score(fingerprint, metric)) for row in rows)
    if not scored_rows or metric not in leaderboard.stored_metrics:  # only another leaderboard has it
        return list(rows)
    most = max(scored_rows.values())
    fingerprints = [fingerprint for fingerprint, count in scored_rows.items() if count == most]
    sign = -1 if leaderboard.stored_metrics[metric].higher_is_better else 1

    def key(row: LeaderboardRow) -> float:
        return _last_if_empty(sign * fmean(row.score(fingerprint, metric) for fingerprint in fingerprints))

    return sorted(rows, key=key)


def _last_if_empty(value: float | None) -> float:
    return math.inf if value is None or math.isnan(value) else value


def marks_by_score(scores: list[float], *, higher_is_better: bool) -> dict[float, Mark]:
    """The marks of the best and second-best score. A best needs two scores, and a second best three."""
    measured = [score for score in scores if not math.isnan(score)]
    best_first = sorted(set(measured), reverse=higher_is_better)
    marks: list[Mark] = ["best", "second"]
    return dict(zip(best_first, marks[: len(measured) - 1], strict=False))
