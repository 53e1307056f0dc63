"""Merges runs into leaderboards. Within one, all scores for a data set can be ranked against each other."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from srbench.results.folder import Results
from srbench.results.joining import MethodInRun, join
from srbench.results.measurements import COLUMNS_WITH_FIT, Measurement, TimingSetup, measurements_of
from srbench.results.records import ImageSize, MetricRecord
from srbench.results.statistics import Scores


@dataclass(eq=False)
class LeaderboardRow:
    """One method. Several runs may have measured it, on other data sets or on other hardware."""

    name: str
    """The method's name, followed by its first run's name if another row has the same method name."""
    measurements: list[Measurement]
    """In the order in which their runs were given. Where several have a value, the first one counts."""

    @property
    def method_name(self) -> str:
        return self.measurements[0].summary.method

    @property
    def is_fitted_per_image(self) -> bool:
        return self.measurements[0].is_fitted_per_image

    def measurement_on(self, fingerprint: str, metric: str | None = None) -> Measurement | None:
        """Its measurement on a data set. One that has `metric` is preferred."""
        on_dataset = [each for each in self.measurements if each.fingerprint == fingerprint]
        for measurement in on_dataset:
            if metric in measurement.image_scores:
                return measurement
        return on_dataset[0] if on_dataset else None

    def score(self, fingerprint: str, metric: str) -> float:
        """Its mean score on a data set, or NaN if it has none."""
        measurement = self.measurement_on(fingerprint, metric)
        if measurement is None or metric not in measurement.image_scores:
            return math.nan
        return measurement.summary.scores[metric]

    def image_scores(self, fingerprint: str, metric: str) -> Scores | None:
        measurement = self.measurement_on(fingerprint, metric)
        return measurement.image_scores.get(metric) if measurement else None

    def method_column(self, column: str) -> Any:
        """The value of a summary column that is the same on all data sets, such as `params`, or None."""
        for measurement in self.measurements:
            value = getattr(measurement.summary, column)
            if value not in (None, ""):
                return value
        return None

    def speed_includes_fit(self, column: str) -> bool:
        return self.is_fitted_per_image and column in COLUMNS_WITH_FIT

    def speed(self, setup: TimingSetup | None, column: str, fingerprint: str | None = None) -> float:
        """A speed column as measured with this setup, or NaN if it was not.

        A speed that includes a fit differs between data sets. It is that of the set with this fingerprint,
        or else it is taken over the images of all sets.
        """
        timed = [
            (measurement, value)
            for measurement in self.measurements
            if (value := measurement.speed(column)) is not None and measurement.timing_setup(column) == setup
        ]
        if not timed:
            return math.nan
        if not self.speed_includes_fit(column):
            return timed[0][1]
        first_by_dataset = {each.fingerprint: (each, value) for each, value in reversed(timed)}
        chosen = [pair for key, pair in first_by_dataset.items() if fingerprint in (None, key)]
        return _speed_over_all_images(chosen, column) if chosen else math.nan


def _speed_over_all_images(timed: list[tuple[Measurement, float]], column: str) -> float:
    """A time per image is weighted by each data set's images, and a throughput by the seconds they took."""
    weights: list[float] = []
    for measurement, _ in timed:
        row = measurement.summary
        weights.append(row.images if column == "fit_s" else row.images / (row.images_per_s or math.nan))
    return sum(value * weight for (_, value), weight in zip(timed, weights, strict=True)) / sum(weights)


@dataclass(eq=False)
class Leaderboard:
    """Results that are comparable with each other, and so are shown as one table."""

    rows: list[LeaderboardRow]
    representatives: list[Measurement]
    """One measurement for each run and data set. It stands for the settings that its methods share."""
    why_separate: str = ""
    """Why it is not comparable with the first leaderboard. It is empty for the first."""

    @property
    def scale(self) -> int:
        return self.representatives[0].summary.scale

    @property
    def title(self) -> str:
        row = self.representatives[0].summary
        return f"x{row.scale}, protocol {row.protocol}, {row.degradation} LR"

    @property
    def speed_input(self) -> ImageSize:
        return self.representatives[0].run.record.speed_input

    @property
    def datasets(self) -> dict[str, str]:
        """The data sets' names by fingerprint. Where runs call one set differently, the first name counts."""
        names: dict[str, str] = {}
        for measurement in self.representatives:
            names.setdefault(measurement.fingerprint, measurement.summary.dataset)
        return names

    @property
    def requested_metrics(self) -> dict[str, MetricRecord]:
        """The metrics that any of its runs was asked for."""
        metrics: dict[str, MetricRecord] = {}
        for measurement in self.representatives:
            metrics |= measurement.requested_metrics
        return metrics

    @property
    def stored_metrics(self) -> dict[str, MetricRecord]:
        """The requested metrics, and MSE."""
        metrics: dict[str, MetricRecord] = {}
        for measurement in self.representatives:
            metrics |= measurement.run.record.metrics
        return metrics

    def timing_setups(self, column: str) -> list[TimingSetup]:
        """Each setup with which this speed column was measured."""
        timed = (each for row in self.rows for each in row.measurements if each.speed(column) is not None)
        return list(dict.fromkeys(measurement.timing_setup(column) for measurement in timed))


def merge(runs: Mapping[str, Results]) -> list[Leaderboard]:
    """Merges runs, given by name.

    What goes together is decided from the oldest run on, so it does not depend on the order of `runs`.
    That order only decides how the leaderboards, their data sets and their rows are listed.
    """
    by_run = {name: _measurements_by_dataset(run, name) for name, run in runs.items()}
    given_order = [each for datasets in by_run.values() for on_dataset in datasets for each in on_dataset]
    position = {measurement: index for index, measurement in enumerate(given_order)}

    oldest_first = sorted(runs, key=lambda name: (runs[name].record.started, name))
    comparable = _group_comparable([on_dataset for name in oldest_first for on_dataset in by_run[name]])
    leaderboards = [_leaderboard(group, position) for group in comparable]
    leaderboards.sort(key=lambda leaderboard: position[leaderboard.representatives[0]])
    for leaderboard in leaderboards[1:]:
        leaderboard.why_separate = _why_separate(leaderboard, leaderboards[0])
    return leaderboards


def _measurements_by_dataset(run: Results, run_name: str) -> list[list[Measurement]]:
    by_dataset: dict[str, list[Measurement]] = {name: [] for name in run.record.datasets}
    for measurement in measurements_of(run, run_name):
        by_dataset[measurement.summary.dataset].append(measurement)
    return list(by_dataset.values())


def _group_comparable(datasets: list[list[Measurement]]) -> list[list[list[Measurement]]]:
    """Puts each run's results on a data set into the first group with all of which they are comparable."""
    groups: list[list[list[Measurement]]] = []
    for on_dataset in datasets:
        for group in groups:
            if not any(on_dataset[0].why_not_comparable(member[0]) for member in group):
                group.append(on_dataset)
                break
        else:
            groups.append([on_dataset])
    return groups


def _leaderboard(datasets: list[list[Measurement]], position: dict[Measurement, int]) -> Leaderboard:
    by_method_and_run: dict[str, dict[str, MethodInRun]] = defaultdict(lambda: defaultdict(list))
    for on_dataset in datasets:
        for measurement in on_dataset:
            by_method_and_run[measurement.summary.method][measurement.run_name].append(measurement)

    rows = []
    for name, by_run in by_method_and_run.items():
        for group in join(list(by_run.values())):
            measurements = [measurement for result in group for measurement in result]
            rows.append(LeaderboardRow(name, sorted(measurements, key=lambda each: position[each])))
    rows.sort(key=lambda row: position[row.measurements[0]])
    _make_names_unique(rows)
    representatives = [on_dataset[0] for on_dataset in datasets]
    return Leaderboard(rows, sorted(representatives, key=lambda each: position[each]))


def _make_names_unique(rows: list[LeaderboardRow]) -> None:
    counts = Counter(row.name for row in rows)
    for row in rows:
        if counts[row.name] > 1:
            row.name = f"{row.name} ({row.measurements[0].run_name})"


def _why_separate(leaderboard: Leaderboard, first: Leaderboard) -> str:
    """The reasons of the first of its data sets that has any."""
    for ours in leaderboard.representatives:
        reasons = [reason for theirs in first.representatives for reason in ours.why_not_comparable(theirs)]
        if reasons:
            return "; ".join(dict.fromkeys(reasons))
    return ""
