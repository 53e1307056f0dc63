"""Paired differences over images, spreads over seeds, and whether a slowdown is more than chance."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit  # Student's t. scipy.stats takes most of a second to import.

from srbench.results.entries import Scores

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Difference:
    """Of one method from another. The interval is NaN for a single image or an infinite score."""

    mean: float
    low: float
    high: float
    wins: int
    losses: int
    ties: int


def change(new: Scores, old: Scores) -> Scores:
    """For each image, averaged over seeds. Two infinite scores are equal."""
    new, old = new.mean(axis=1), old.mean(axis=1)
    return np.subtract(new, old, out=np.zeros_like(new), where=new != old)


def paired_difference(ours: Scores, theirs: Scores, *, higher_is_better: bool) -> Difference:
    gaps = change(ours, theirs)
    with np.errstate(invalid="ignore"):
        mean, count = float(gaps.mean()), len(gaps)
    margin = math.nan
    if count > 1 and math.isfinite(mean):
        margin = float(stdtrit(count - 1, (1 + CONFIDENCE) / 2) * gaps.std(ddof=1) / math.sqrt(count))
    gains = gaps if higher_is_better else -gaps
    wins, losses = int((gains > 0).sum()), int((gains < 0).sum())
    return Difference(mean, mean - margin, mean + margin, wins, losses, count - wins - losses)


def seed_spread(scores: Scores) -> float:
    """The standard deviation of the data set's mean from seed to seed. NaN for a single seed."""
    return float(image_spreads(scores.mean(axis=0, keepdims=True))[0]) if scores.shape[1] > 1 else math.nan


def image_spreads(scores: Scores) -> Scores:
    """Each image's standard deviation over seeds; 0 where there is none."""
    if scores.shape[1] < 2:
        return np.zeros(len(scores))
    with np.errstate(invalid="ignore"):
        return np.nan_to_num((scores - scores[:, :1]).std(axis=1, ddof=1), posinf=0)


def chance_of_being_larger(new: Scores, old: Scores) -> float:
    """The one-sided p-value of Welch's test that `new` has the larger mean."""
    errors = [sample.var(ddof=1) / len(sample) for sample in (new, old)]
    gap, error = new.mean() - old.mean(), sum(errors)
    if not error:
        return float(gap <= 0)
    freedom = error**2 / (errors[0] ** 2 / (len(new) - 1) + errors[1] ** 2 / (len(old) - 1))
    return float(stdtr(freedom, -gap / math.sqrt(error)))
