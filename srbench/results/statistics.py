"""Paired differences over images, spreads over seeds, and whether a slowdown is more than chance.

Student's t comes from scipy.special, imported where it is used: scipy.stats takes most of a second to import.
"""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

CONFIDENCE = 0.95

Scores: TypeAlias = NDArray[np.float64]
"""One metric's scores on one data set, shaped (images, seeds)."""
Values: TypeAlias = NDArray[np.float64]
"""A one-dimensional array."""


@dataclass(frozen=True)
class PairedDifference:
    """One method's scores minus another's, over the same images."""

    mean: float
    low: float
    high: float
    """The ends of the mean's confidence interval. Both are NaN for one image or an infinite score."""
    wins: int
    losses: int
    ties: int


def image_differences(ours: Scores, theirs: Scores) -> Values:
    """Each image's score minus the other's, after averaging seeds. Two infinite scores differ by 0."""
    ours, theirs = ours.mean(axis=1), theirs.mean(axis=1)
    return np.subtract(ours, theirs, out=np.zeros_like(ours), where=ours != theirs)


def paired_difference(ours: Scores, theirs: Scores, *, higher_is_better: bool) -> PairedDifference:
    from scipy.special import stdtrit

    differences = image_differences(ours, theirs)
    count = len(differences)
    with np.errstate(invalid="ignore"):
        mean = float(differences.mean())
    margin = math.nan
    if count > 1 and math.isfinite(mean):
        margin = float(stdtrit(count - 1, (1 + CONFIDENCE) / 2) * differences.std(ddof=1) / math.sqrt(count))
    gains = differences if higher_is_better else -differences
    wins = int((gains > 0).sum())
    losses = int((gains < 0).sum())
    return PairedDifference(mean, mean - margin, mean + margin, wins, losses, count - wins - losses)


def seed_spread(scores: Scores) -> float:
    """The standard deviation of the data set's mean from seed to seed. It is NaN for a single seed."""
    if scores.shape[1] < 2:
        return math.nan
    return float(image_spreads(scores.mean(axis=0, keepdims=True))[0])


def image_spreads(scores: Scores) -> Values:
    """Each image's standard deviation over seeds. It is 0 for a single seed or an infinite score."""
    if scores.shape[1] < 2:
        return np.zeros(len(scores))
    with np.errstate(invalid="ignore"):
        # Subtracting the first seed's score makes the spread of equal scores exactly 0.
        return np.nan_to_num((scores - scores[:, :1]).std(axis=1, ddof=1), posinf=0)


def p_value_of_increase(new: Values, old: Values) -> float:
    """The one-sided p-value of Welch's test that `new` has the larger mean."""
    from scipy.special import stdtr

    new_variance, old_variance = (sample.var(ddof=1) / len(sample) for sample in (new, old))  # of the means
    variance = new_variance + old_variance
    increase = new.mean() - old.mean()
    if not variance:
        return 0.0 if increase > 0 else 1.0
    degrees_of_freedom = variance**2 / (new_variance**2 / (len(new) - 1) + old_variance**2 / (len(old) - 1))
    return float(stdtr(degrees_of_freedom, -increase / math.sqrt(variance)))
