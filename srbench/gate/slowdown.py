"""How much slower a method has become, corrected for the machine's load.

A run times a fixed workload, the calibration, right after each sample. A busy machine slows both alike, so
their ratio can be compared between runs.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from srbench.results.folder import Results
from srbench.results.statistics import Values, p_value_of_increase

SIGNIFICANCE_LEVEL = 0.01
# Each kind of sample in timings.csv, and the kind of its calibration.
CALIBRATIONS = {"forward": "calibration", "one-thread": "one-thread calibration"}

TimingSamples: TypeAlias = dict[str, Values]
"""One method's samples in seconds, by kind."""


@dataclass(frozen=True)
class Slowdown:
    factor: float
    """How many times as long a pass takes."""
    significant: bool


def timing_samples(run: Results) -> dict[str, TimingSamples]:
    """The samples at batch size 1, for each method that has a calibration."""
    timings = run.timings[run.timings["batch"].fillna(1) == 1]
    seconds = timings["seconds"].to_numpy()
    by_method: dict[str, TimingSamples] = defaultdict(dict)
    groups: dict[Any, Any] = timings.groupby(["method", "kind"]).indices
    for (method, kind), positions in groups.items():
        by_method[method][kind] = seconds[positions]
    return {method: samples for method, samples in by_method.items() if "calibration" in samples}


def slowdown(base: TimingSamples, new: TimingSamples) -> Slowdown:
    """The largest slowdown that a reliable kind of sample shows. A significant one comes before any other.

    Threads that wait for each other on a busy CPU lose time at random, which no calibration can follow.
    So samples on several threads count only if both runs had the cores to themselves.
    """
    kinds = [kind for kind in CALIBRATIONS if kind in base and kind in new]
    if "one-thread" in kinds and not (_had_idle_cores(base) and _had_idle_cores(new)):
        kinds.remove("forward")
    found = []
    for kind in kinds:
        before, after = _log_ratios(base, kind), _log_ratios(new, kind)
        factor = math.exp(np.median(after) - np.median(before))
        found.append(Slowdown(factor, p_value_of_increase(after, before) < SIGNIFICANCE_LEVEL))
    significant = [each for each in found if each.significant]
    return max(significant or found, key=lambda each: each.factor)


def _log_ratios(samples: TimingSamples, kind: str) -> Values:
    """The log of each sample over its calibration.

    An eighth is dropped at each end, so that a single outlier does not count as scatter.
    """
    ratios = np.sort(np.log(samples[kind] / samples[CALIBRATIONS[kind]]))
    dropped = len(ratios) // 8
    return ratios[dropped : len(ratios) - dropped]


def _had_idle_cores(samples: TimingSamples) -> bool:
    """Whether the calibration was steadily faster on several threads than at its best on one."""
    return bool(np.quantile(samples["calibration"], 0.9) < 0.9 * samples["one-thread calibration"].min())
