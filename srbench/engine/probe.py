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
from srbench.hookspecs import Pair, Pixels, Scorer
from srbench.images.output_checks import check_output
from srbench.results.identity import Probe

log = logging.getLogger(__name__)

# Many networks need sides that divide by their window or stride. Nearly all accept one of these.
INPUT_SIDES = (48, 64)
# A multiple of every scale.
HR_SIDE = 96
BLOCK_SIDE = 6
SUMS = 16
DECIMALS = 8
BYTE_MEAN = 127.5
BYTE_DEVIATION = 73.9
# Brings a score of any size to where the probes' tolerance allows it about 0.1%.
SCORE_WEIGHT = 0.02


def probe_image(side: int) -> Pixels:
    """Blocks of random colour under fine noise, so that there are edges, flat areas and texture."""
    blocks = math.ceil(side / BLOCK_SIDE)
    colours = 32 + _fixed_bytes("colours", blocks * blocks * 3).reshape(blocks, blocks, 3) % 176
    noise = _fixed_bytes("noise", side * side * 3).reshape(side, side, 3) % 16
    return colours.repeat(BLOCK_SIDE, axis=0).repeat(BLOCK_SIDE, axis=1)[:side, :side] + noise


def probe_upscaler(upscale: Callable[[Pixels], Tensor], scale: int, min_side: int = 1) -> Probe | None:
    """Summarises the output for the first size of the probe image that works. None if neither does."""
    for side in dict.fromkeys(max(side, min_side) for side in INPUT_SIDES):
        try:
            sr = upscale(probe_image(side))
            check_output(sr, (side, side), scale)
        except Exception as error:
            log.debug("The probe image of %d px failed: %s", side, one_line(error))
        else:
            return Probe(side, _summarise(sr))
    return None


def probe_scorer(scorer: Scorer, min_side: int) -> Probe | None:
    """The score of the probe image against a coarser copy of it. None if there is no finite score."""
    hr = probe_image(max(HR_SIDE, min_side))
    try:
        score = float(scorer(Pair(sr=hr // 24 * 24, hr=hr, border=0)))
    except Exception as error:
        log.debug("The probe image could not be scored: %s", one_line(error))
        return None
    return Probe(len(hr), (SCORE_WEIGHT * math.asinh(score),)) if math.isfinite(score) else None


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
