"""The figures that a method's paper reports, which `--reported` shows beside the measured ones."""

import re

from srbench.hookspecs import Published
from srbench.results.measurements import Measurement

REPORTED_METRICS = ("psnr", "ssim")


def reported_scores(measurement: Measurement | None) -> Published | None:
    """The paper's figures for this data set and scale. They hold only for the plain method on bicubic LR."""
    if measurement is None or measurement.summary.degradation != "bicubic":
        return None
    if re.search(r":(ensemble|backproject)=", measurement.method.spec):
        return None
    dataset = (measurement.dataset.standard or measurement.summary.dataset).lower()
    for published in measurement.method.published:
        if (published.dataset, published.scale) == (dataset, measurement.summary.scale):
            return published
    return None
