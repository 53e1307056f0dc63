"""How much slower a method has become, with the machine's load taken out."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from srbench.results.entries import Scores
from srbench.results.folder import Results
from srbench.results.statistics import chance_of_being_larger

SIGNIFICANCE = 0.01
# Each kind of sample, and the calibration that was timed after each of them.
CALIBRATIONS = {"forward": "calibration", "one-thread": "one-thread calibration"}

Samples = Mapping[str, Scores]


@dataclass(frozen=True)
class Slowdown:
    factor: float
    significant: bool


def samples_of(run: Results) -> dict[str, dict[str, Scores]]:
    """Each calibrated method's seconds at batch 1, by kind."""
    rows = run.timings[run.timings["batch"].fillna(1) == 1]
    seconds, samples = rows["seconds"].to_numpy(), defaultdict[str, dict[str, Scores]](dict)
    groups: dict[Any, Any] = rows.groupby(["method", "kind"]).indices
    for (method, kind), places in groups.items():
        samples[method][kind] = seconds[places]
    return {method: kinds for method, kinds in samples.items() if "calibration" in kinds}


def slowdown(before: Samples, after: Samples) -> Slowdown:
    """The largest that any trustworthy kind of sample shows, with a significant one first.

    Threads that wait for each other on a busy CPU lose time at random, which no calibration can follow.
    So their samples count only where both runs had the cores to themselves.
    """
    kinds = [kind for kind in CALIBRATIONS if kind in before and kind in after]
    if "one-thread" in kinds and not (_had_the_cores(before) and _had_the_cores(after)):
        kinds.remove("forward")
    found = []
    for kind in kinds:
        new, old = (_trimmed(np.log(each[kind] / each[CALIBRATIONS[kind]])) for each in (after, before))
        factor = math.exp(np.median(new) - np.median(old))
        found.append(Slowdown(factor, chance_of_being_larger(new, old) < SIGNIFICANCE))
    return max(found, key=lambda each: (each.factor if each.significant else 0, each.factor))


def _trimmed(values: Scores) -> Scores:
    """Less an eighth at each end, so that one hiccup cannot pass for scatter."""
    return np.sort(values)[len(values) // 8 : len(values) - len(values) // 8]


def _had_the_cores(samples: Samples) -> bool:
    """Whether more threads were steadily faster than one at its best."""
    return bool(np.quantile(samples["calibration"], 0.9) < 0.9 * samples["one-thread calibration"].min())
