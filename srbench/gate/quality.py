"""Checks a method's scores on one data set: each metric's mean, and its worst image."""

import math
from collections.abc import Iterator

import numpy as np

from srbench.gate.check import Check, passed_if
from srbench.gate.thresholds import Thresholds
from srbench.results.measurements import Measurement
from srbench.results.statistics import Scores, Values, image_differences, image_spreads

# How many standard errors of the spread over seeds are added to a tolerance.
SEED_STANDARD_ERRORS = 3


def check_quality(base: Measurement, new: Measurement, thresholds: Thresholds) -> Iterator[Check]:
    """Checks the metrics that the baseline was asked for, and any other that is given a tolerance."""
    subject = base.summary.method, base.summary.dataset
    metrics = list(base.requested_metrics)
    for name in sorted(thresholds.named_metrics.difference(metrics)):
        if name in base.image_scores:
            metrics.append(name)
        else:
            yield Check(*subject, name, "skipped", "it has a tolerance, but the baseline did not measure it")
    for name in metrics:
        if name in new.image_scores:
            yield _check_mean(base, new, name, thresholds)
            yield _check_worst_image(base, new, name, thresholds)
        else:
            yield Check(*subject, name, "failed", f"the new run did not measure {name}")


def _check_mean(base: Measurement, new: Measurement, metric: str, thresholds: Thresholds) -> Check:
    before, after = base.summary.scores[metric], new.summary.scores[metric]
    if math.isfinite(before - after):
        worsening = _direction(base, metric) * (before - after)
    else:
        # One infinite score makes the mean infinite, which must not hide what happened to the other images.
        per_image = _worsening_per_image(base, new, metric)
        worsening = sum(per_image.tolist()) / len(per_image)
    means_by_seed = (each.image_scores[metric].mean(axis=0, keepdims=True) for each in (base, new))
    allowed = thresholds.for_mean(metric, before) + _seed_margins(*means_by_seed)[0]
    detail = _describe(before, after, allowed, base.run.record.metrics[metric].decimals)
    status = passed_if(worsening <= allowed)
    return Check(base.summary.method, base.summary.dataset, metric, status, detail, before, after)


def _check_worst_image(base: Measurement, new: Measurement, metric: str, thresholds: Thresholds) -> Check:
    base_scores, new_scores = base.image_scores[metric], new.image_scores[metric]
    worsening = _worsening_per_image(base, new, metric)
    tolerances = np.array([thresholds.for_image(metric, score) for score in base_scores.mean(axis=1)])
    allowed = tolerances + _seed_margins(base_scores, new_scores)

    worst = int((worsening - allowed).argmax())
    image = new.image_names[worst]
    before, after = float(base_scores[worst].mean()), float(new_scores[worst].mean())
    detail = f"{image}: {_describe(before, after, allowed[worst], base.run.record.metrics[metric].decimals)}"
    other_failures = int((worsening > allowed).sum()) - 1
    if other_failures > 0:
        detail += f"; {other_failures} more of {len(worsening)} images too"
    subject = base.summary.method, base.summary.dataset, f"{metric}, worst image"
    return Check(*subject, passed_if(worsening[worst] <= allowed[worst]), detail, before, after, image)


def _direction(base: Measurement, metric: str) -> int:
    return 1 if base.run.record.metrics[metric].higher_is_better else -1


def _worsening_per_image(base: Measurement, new: Measurement, metric: str) -> Values:
    """How much worse each image's score has become. An improvement is negative."""
    return -_direction(base, metric) * image_differences(new.image_scores[metric], base.image_scores[metric])


def _seed_margins(base: Scores, new: Scores) -> Values:
    """How far each image's score may move by chance.

    Only the baseline's spread counts. Otherwise an erratic new version would widen its own tolerance.
    """
    spreads = image_spreads(base)
    # A few seeds often understate one image's spread, so none counts as less than the typical one.
    spreads = np.maximum(spreads, np.sqrt(np.mean(spreads**2)))
    return SEED_STANDARD_ERRORS * spreads * math.sqrt(1 / base.shape[1] + 1 / new.shape[1])


def _describe(before: float, after: float, allowed: float, decimals: int) -> str:
    digits = decimals + 1
    change = 0 if before == after else after - before  # two infinite scores are equal
    return (
        f"{before:.{digits}f} to {after:.{digits}f} ({change:+z.{digits}f}, tolerance {allowed:.{digits}f})"
    )
