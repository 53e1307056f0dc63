"""Radial power spectra, which show how much fine detail an output has compared with its HR image."""

from functools import lru_cache

import numpy as np
from scipy import fft

from srbench.hookspecs import Pair, Pixels
from srbench.metrics.channels import Plane, planes

RINGS = 32
NYQUIST = 0.5
FREQUENCIES = (np.arange(RINGS) + 0.5) * NYQUIST / RINGS
"""The frequency in the middle of each ring, in cycles per pixel."""
# Rounding to 8 bits leaves about this much power at every frequency. Differences below it mean nothing.
FLOOR = 1 / 12


def radial_spectrum(pixels: Pixels) -> Plane:
    """The mean power of luma in each ring, in dB."""
    (luma,) = planes(pixels, "y")
    window, rings, counts = _geometry(*luma.shape)
    transform = fft.rfft2((luma - luma.mean()) * window)
    power = np.bincount(rings, (transform.real**2 + transform.imag**2).ravel())
    return 10 * np.log10(power[1 : RINGS + 1] / counts + FLOOR)


def spectrum_distance(pair: Pair) -> float:
    sr, hr = map(radial_spectrum, pair.inside_border())
    return float(np.sqrt(np.mean((sr - hr) ** 2)))


@lru_cache(maxsize=2)
def _geometry(height: int, width: int) -> tuple[Plane, Plane, Plane]:
    """The Hann window, the ring that each frequency falls in, and the number of frequencies in each ring."""
    # Without a window, the jump between opposite edges would count as detail.
    window = np.outer(np.hanning(height), np.hanning(width))
    radius = np.hypot(fft.fftfreq(height)[:, None], fft.rfftfreq(width))
    rings = np.ceil(radius * RINGS / NYQUIST).astype(np.intp).ravel()  # ring 0 is the mean alone
    counts = np.bincount(rings)[1 : RINGS + 1]
    return (window / np.linalg.norm(window)).astype(np.float32), rings, counts
