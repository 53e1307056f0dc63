"""Judges a new run against a baseline."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from srbench.errors import InputError, some, unknown
from srbench.gate.changes import changes
from srbench.gate.slowdown import Samples, samples_of, slowdown
from srbench.gate.thresholds import Thresholds, read_thresholds
from srbench.registry import installed
from srbench.results.entries import AnyRun, Entry, Scores, entries_of, open_runs
from srbench.results.folder import Results
from srbench.results.statistics import change, image_spreads

# How many standard errors of the seeds' spread are added to a tolerance.
SEED_ERRORS = 3


@dataclass(frozen=True)
class Check:
    method: str
    dataset: str
    """Empty for parameters and speed, which belong to the method."""
    name: str
    status: Literal["passed", "failed", "skipped"]
    detail: str
    base: float | None = None
    new: float | None = None
    image: str | None = None


@dataclass(frozen=True, eq=False)
class Comparison:
    base: Results
    new: Results
    checks: list[Check]

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if check.status == "failed"]

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def changes(self) -> list[str]:
        """What the runs record as different, for the methods that failed."""
        failed = dict.fromkeys(check.method for check in self.failures)
        return changes(self.base, self.new, failed) if failed else []


def compare(base: AnyRun, new: AnyRun, **thresholds: Any) -> Comparison:
    """Raises InputError for runs that cannot be compared. The keywords are those of `[tool.srbench]`."""
    limits = read_thresholds(thresholds)
    (old_run,), (new_run,) = open_runs(base).values(), open_runs(new).values()
    for metric in limits.named_metrics - old_run.manifest["metrics"].keys():
        if metric.partition(":")[0] not in installed().metrics:
            # A typo would otherwise loosen or tighten nothing, unnoticed.
            raise unknown("metric", metric, installed().metrics)
    if len(old_run.failed) == len(old_run.summary):
        raise InputError(f"Every row of the baseline {old_run.folder} failed. Make a new one.")
    before, after = entries_of(old_run, "base"), entries_of(new_run, "new")
    names = _dataset_names(before, after)
    partners = {
        (entry.row["method"], names.get(entry.row["dataset"], entry.row["dataset"])): entry for entry in after
    }
    checks: list[Check] = []
    first_pairs: dict[str, tuple[Entry, Entry]] = {}
    for old in before:
        key = old.row["method"], old.row["dataset"]
        entry = partners.pop(key, None)
        if entry and entry.scores and old.scores:
            checks += _quality(old, entry, limits)
            first_pairs.setdefault(key[0], (old, entry))
        else:
            checks.append(_row_check(*key, entry))
    checks += [_row_check(*key, entry) for key, entry in partners.items()]
    old_timings, new_timings = samples_of(old_run), samples_of(new_run)
    for method, (old, entry) in first_pairs.items():
        checks += [
            _parameters(old, entry, limits),
            _speed(old, entry, old_timings.get(method), new_timings.get(method), limits),
        ]
        if entry.method["zero_shot"] and limits.speed:
            checks.append(
                Check(method, "", "fit time", "skipped", "only a forward pass can be timed against load")
            )
    return Comparison(old_run, new_run, checks)


def _dataset_names(before: list[Entry], after: list[Entry]) -> dict[str, str]:
    """What the baseline calls each of the new run's data sets. Refuses runs that measure different things."""
    old_sets, new_sets = ({entry.row["dataset"]: entry for entry in entries} for entries in (before, after))
    by_pixels = {entry.row["fingerprint"]: entry for name, entry in old_sets.items() if name not in new_sets}
    names, reasons = {}, []
    for name, entry in new_sets.items():
        if old := old_sets.get(name) or by_pixels.get(entry.row["fingerprint"]):
            names[name] = old.row["dataset"]
            reasons += entry.differences(old)
    if not names:
        reasons.append(f"{some(list(new_sets))}, not {some(list(old_sets))}")
    if reasons:
        raise InputError(
            f"The runs are not comparable. The new one differs: {'; '.join(dict.fromkeys(reasons))}. "
            "Repeat it with the baseline's settings, or make a new baseline."
        )
    return names


def _row_check(method: str, dataset: str, new: Entry | None) -> Check:
    if new is None:
        return Check(method, dataset, "row", "failed", "missing from the new run")
    if not new.scores:
        return Check(method, dataset, "row", "failed", f"failed at {new.row['error']}")
    return Check(method, dataset, "row", "skipped", "the baseline has no score for it")


def _quality(old: Entry, new: Entry, limits: Thresholds) -> Iterator[Check]:
    subject = old.row["method"], old.row["dataset"]
    stored = old.run.manifest["metrics"]
    for name in sorted(limits.named_metrics - stored.keys()):
        yield Check(*subject, name, "skipped", "it has a tolerance, but the baseline did not measure it")
    for name, metric in (
        old.metrics | {name: stored[name] for name in limits.named_metrics & stored.keys()}
    ).items():
        if name not in new.scores:
            yield Check(*subject, name, "failed", f"the new run did not measure {name}")
            continue
        before, after, sign = old.scores[name], new.scores[name], 1 if metric["higher_is_better"] else -1
        digits, drops = metric["decimals"] + 1, -sign * change(after, before)
        was, now = old.row[name], new.row[name]
        # One infinite score makes both means infinite, which must not hide the other images.
        drop = sign * (was - now) if math.isfinite(was - now) else sum(drops.tolist()) / len(drops)
        means = (scores.mean(axis=0, keepdims=True) for scores in (before, after))
        allowed = limits.for_mean(name, was) + _seed_margins(*means)[0]
        yield Check(*subject, name, _status(drop <= allowed), _moved(was, now, allowed, digits), was, now)

        margins = [limits.for_image(name, each) for each in before.mean(axis=1)] + _seed_margins(
            before, after
        )
        worst = int((drops - margins).argmax())
        was, now, image = float(before[worst].mean()), float(after[worst].mean()), new.images[worst]
        detail = f"{image}: {_moved(was, now, margins[worst], digits)}"
        if (others := int((drops > margins).sum()) - 1) > 0:
            detail += f"; {others} more of {len(drops)} images too"
        status = _status(drops[worst] <= margins[worst])
        yield Check(*subject, f"{name}, worst image", status, detail, was, now, image)


def _seed_margins(before: Scores, after: Scores) -> Scores:
    """From the baseline's spread alone: an erratic new version must not excuse itself."""
    spreads = image_spreads(before)
    # A few seeds often understate one image's spread, so none counts as less than the typical one.
    spreads = np.maximum(spreads, np.sqrt(np.mean(spreads**2)))
    return SEED_ERRORS * spreads * math.sqrt(1 / before.shape[1] + 1 / after.shape[1])


def _moved(was: float, now: float, allowed: float, digits: int) -> str:
    gap = 0 if was == now else now - was
    return f"{was:.{digits}f} to {now:.{digits}f} ({gap:+z.{digits}f}, tolerance {allowed:.{digits}f})"


def _parameters(old: Entry, new: Entry, limits: Thresholds) -> Check:
    subject, was, now = (old.row["method"], "", "parameters"), old.row["params"], new.row["params"]
    if was is None or now is None:
        return Check(*subject, "skipped", "they cannot be counted")
    return Check(*subject, _status(now <= was * (1 + limits.param_growth)), f"{was:,} to {now:,}", was, now)


def _speed(
    old: Entry, new: Entry, before: Samples | None, after: Samples | None, limits: Thresholds
) -> Check:
    subject, was, now = (old.row["method"], "", "speed"), old.row["latency_ms"], new.row["latency_ms"]
    if not limits.speed:
        return Check(*subject, "skipped", "it is turned off")
    if not before or not after:
        return Check(
            *subject, "skipped", f"the {'new run' if before else 'baseline'} has no calibrated timings"
        )
    if old.hardware() != new.hardware():
        first, then = (f"{each.device}, {each.mode}" for each in (old.hardware(), new.hardware()))
        then = "another processor of that name" if first == then else then
        return Check(*subject, "skipped", f"the hardware differs ({first}; then {then})")
    found = slowdown(before, after)
    detail = f"{found.factor:.2f} times as long under equal load (limit {limits.slowdown:g}); "
    detail += f"measured {was:,.1f} ms, then {now:,.1f}"
    if found.factor > limits.slowdown and not found.significant:
        return Check(
            *subject, "skipped", f"it may be slower, but the timings scatter too much: {detail}", was, now
        )
    return Check(*subject, _status(found.factor <= limits.slowdown), detail, was, now)


def _status(holds: object) -> Literal["passed", "failed"]:
    return "passed" if holds else "failed"
