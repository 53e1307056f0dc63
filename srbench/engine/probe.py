"""Probes: what a method or a metric makes of one fixed image.

No list of a model's files can be complete, since a configuration file, an environment variable or a
closure may decide its output too. Its behaviour shows them all. Stored runs are compared by their probes,
so the image and the summary below must never change.
"""

import hashlib
import logging
import math
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from srbench.errors import one_line
from srbench.hookspecs import Metric, Pair, Pixels, Scorer
from srbench.images.output_checks import check_output
from srbench.results.identity import Probe

log = logging.getLogger(__name__)

# The sizes that are tried, in order. The first divides by nothing, so that any padding takes part. The
# others are for networks that need multiples of their window or stride, or a large input.
INPUT_SIZES = ((47, 53), (48, 48), (64, 64), (256, 256))
# A metric's probe is as large as a usual test image, so that its crops and its pyramid take part.
HR_SIZE = (509, 523)
# This is enough where no setting can hide. It is a multiple of every scale.
SMALL_HR_SIZE = (96, 96)
BLOCK_SIDE = 6
SUMS = 16
DECIMALS = 8
BYTE_MEAN = 127.5
BYTE_DEVIATION = 73.9
# Brings a score of any size to where the probes' tolerance allows it about 0.1%.
SCORE_WEIGHT = 0.02


def probe_image(size: tuple[int, int]) -> Pixels:
    """Blocks of random colour under fine noise, so that there are edges, flat areas and texture."""
    height, width = size
    rows, columns = math.ceil(height / BLOCK_SIDE), math.ceil(width / BLOCK_SIDE)
    colours = 32 + _fixed_bytes("colours", rows * columns * 3).reshape(rows, columns, 3) % 176
    noise = _fixed_bytes("noise", height * width * 3).reshape(height, width, 3) % 16
    return colours.repeat(BLOCK_SIDE, axis=0).repeat(BLOCK_SIDE, axis=1)[:height, :width] + noise


def probe_upscaler(
    name: str, upscale: Callable[[Pixels], Tensor], scale: int, min_side: int = 1
) -> Probe | None:
    """Summarises the output for the first size of the probe image that works. None if none does."""
    sizes = dict.fromkeys(_at_least(size, min_side) for size in INPUT_SIZES)
    for size in sizes:
        try:
            sr = upscale(probe_image(size))
            check_output(sr, size, scale)
        except Exception as error:
            cause = one_line(error)
        else:
            return Probe(size, _summarise(sr))
    log.warning(
        "%s fails on the probe image at each of %s (%s). So srbench cannot tell if it changes, and will not "
        "cache its outputs or join its runs.",
        name,
        ", ".join(f"{width}x{height}" for height, width in sizes),
        cause,
    )
    return None


def probe_scorer(metric: Metric, scorer: Scorer) -> Probe | None:
    """The score of the probe image against a coarser copy of it. None if there is no finite score."""
    size = _at_least(SMALL_HR_SIZE if metric.self_contained else HR_SIZE, metric.min_size)
    hr = probe_image(size)
    try:
        score = float(scorer(Pair(sr=hr // 24 * 24, hr=hr, border=0)))
        if not math.isfinite(score):
            raise ValueError(f"the score is {score}")
    except Exception as error:
        log.warning(
            "%s fails on the probe image (%s), so its scores are not cached.", metric.name, one_line(error)
        )
        return None
    return Probe(size, (SCORE_WEIGHT * math.asinh(score),))


def _at_least(size: tuple[int, int], min_side: int) -> tuple[int, int]:
    return max(size[0], min_side), max(size[1], min_side)


def _summarise(sr: Tensor) -> tuple[float, ...]:
    """Gives each value a fixed random weight, and adds it to one of 16 sums (a count sketch).

    The weights have mean 0 and variance 1, so a change anywhere in the image moves the sums by about its
    own size, and opposite changes do not cancel out as they would in a plain mean.
    """
    values = sr.clamp(0, 1).to("cpu", torch.float64).flatten().numpy()
    weights = (_fixed_bytes("weights", len(values)) - BYTE_MEAN) / BYTE_DEVIATION
    sums = np.bincount(_fixed_bytes("sums", len(values)) % SUMS, values * weights)
    return tuple((sums / math.sqrt(len(values))).round(DECIMALS).tolist())


def _fixed_bytes(purpose: str, count: int) -> NDArray[np.uint8]:
    """Random bytes from a hash, since a library's random generator may change between releases."""
    return np.frombuffer(hashlib.shake_128(f"srbench {purpose}".encode()).digest(count), np.uint8)
