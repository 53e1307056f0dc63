"""Judges a new run against a baseline."""

from dataclasses import dataclass

from srbench.errors import InputError, short_list, unknown_name_error
from srbench.gate.changes import describe_changes
from srbench.gate.check import Check
from srbench.gate.cost import check_parameters, check_speed
from srbench.gate.quality import check_quality
from srbench.gate.slowdown import timing_samples
from srbench.gate.thresholds import Thresholds
from srbench.registry import installed
from srbench.results.folder import Results
from srbench.results.measurements import Measurement, measurements_of


@dataclass(frozen=True, eq=False)
class Comparison:
    """What `srbench.compare` found. `srbench.verdict` turns it into text."""

    base: Results
    """The baseline."""
    new: Results
    """The run that was judged."""
    checks: list[Check]
    """Every check, whether it passed, failed or was skipped."""

    @property
    def failures(self) -> list[Check]:
        """The checks that failed."""
        return [check for check in self.checks if check.status == "failed"]

    @property
    def passed(self) -> bool:
        """Whether no check failed."""
        return not self.failures

    @property
    def changes(self) -> list[str]:
        """What the runs record as changed, in the methods that failed and in the machine and settings.

        It is empty if the comparison passed.
        """
        if self.passed:
            return []
        failed_methods = dict.fromkeys(check.method for check in self.failures)
        return describe_changes(self.base.record, self.new.record, failed_methods)


def compare_runs(base: Results, new: Results, thresholds: Thresholds) -> Comparison:
    """Raises InputError for runs that cannot be compared."""
    _refuse_unknown_metrics(base, thresholds)
    if len(base.failed) == len(base.summary):
        raise InputError(f"Every row of the baseline {base.folder} failed. Make a new one.")

    checks: list[Check] = []
    first_scored_pair: dict[str, tuple[Measurement, Measurement]] = {}
    for (method, dataset), (before, after) in _pair_measurements(base, new).items():
        if after is None:
            checks.append(Check(method, dataset, "row", "failed", "missing from the new run"))
        elif after.failed:
            checks.append(Check(method, dataset, "row", "failed", f"failed at {after.summary.error}"))
        elif before is None or before.failed:
            checks.append(Check(method, dataset, "row", "skipped", "the baseline has no score for it"))
        else:
            checks += check_quality(before, after, thresholds)
            first_scored_pair.setdefault(method, (before, after))

    base_samples, new_samples = timing_samples(base), timing_samples(new)
    for method, (before, after) in first_scored_pair.items():
        checks.append(check_parameters(before, after, thresholds))
        checks.append(
            check_speed(before, after, base_samples.get(method), new_samples.get(method), thresholds)
        )
        if after.is_fitted_per_image and thresholds.speed:
            reason = "only a forward pass can be corrected for the machine's load"
            checks.append(Check(method, "", "fit time", "skipped", reason))
    return Comparison(base, new, checks)


def _refuse_unknown_metrics(base: Results, thresholds: Thresholds) -> None:
    """A tolerance for a misspelt metric would otherwise have no effect, and nobody would notice."""
    for metric in thresholds.named_metrics - base.record.metrics.keys():
        if metric.partition(":")[0] not in installed().metrics:
            raise unknown_name_error("metric", metric, installed().metrics)


def _pair_measurements(
    base: Results, new: Results
) -> dict[tuple[str, str], tuple[Measurement | None, Measurement | None]]:
    """Each run's measurement, or None, by method and data set. The baseline's rows come first."""
    base_measurements, new_measurements = measurements_of(base, "base"), measurements_of(new, "new")
    names_in_baseline = _match_datasets(base_measurements, new_measurements)
    before = {(each.summary.method, each.summary.dataset): each for each in base_measurements}
    after = {}
    for measurement in new_measurements:
        row = measurement.summary
        after[row.method, names_in_baseline.get(row.dataset, row.dataset)] = measurement
    return {key: (before.get(key), after.get(key)) for key in before | after}


def _match_datasets(base: list[Measurement], new: list[Measurement]) -> dict[str, str]:
    """What the baseline calls each of the new run's data sets, matched by name and else by pixels.

    Refuses runs that measure different things.
    """
    base_sets = {each.summary.dataset: each for each in base}
    new_sets = {each.summary.dataset: each for each in new}
    unmatched_by_pixels = {each.fingerprint: each for name, each in base_sets.items() if name not in new_sets}
    names = {}
    reasons = []
    for name, measurement in new_sets.items():
        if partner := base_sets.get(name) or unmatched_by_pixels.get(measurement.fingerprint):
            names[name] = partner.summary.dataset
            reasons += measurement.why_not_comparable(partner)
    if not names:
        reasons.append(f"{short_list(list(new_sets))}, not {short_list(list(base_sets))}")
    if reasons:
        raise InputError(
            f"The runs are not comparable. The new one differs: {'; '.join(dict.fromkeys(reasons))}. "
            "Repeat it with the baseline's settings, or make a new baseline."
        )
    return names
