"""MSE, PSNR and SSIM on a CPU, computed in strips of rows that fit in the processor's cache."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache

import cv2
import numpy as np

from srbench.hookspecs import Pair, Pixels
from srbench.metrics.channels import Plane, difference, planes

PEAK = 255
WINDOW = 11
MARGIN = WINDOW // 2
STRIP_PIXELS = 100_000
MAX_THREADS = 8
# SSIM's two constants, doubled because SSIM is written below in terms of the images' sum and difference.
C1 = 2 * (0.01 * PEAK) ** 2
C2 = 2 * (0.03 * PEAK) ** 2
# In float32, SSIM's rounding error grows with the difference between the images. Above this MSE it could
# reach 1e-6, so float64 is used.
FLOAT32_MSE_LIMIT = 300
GAUSSIAN = cv2.getGaussianKernel(WINDOW, 1.5)


@lru_cache(maxsize=1)  # psnr and rmse ask for the same pair
def mse(pair: Pair) -> float:
    def in_strip(sr: Pixels, hr: Pixels) -> tuple[float, int]:
        error = difference(sr, hr, pair.channel)
        return cv2.norm(error, cv2.NORM_L2SQR), error.size

    return _mean_over_strips(in_strip, pair, overlap=0)


def rmse(pair: Pair) -> float:
    return math.sqrt(mse(pair))


def psnr(pair: Pair) -> float:
    return decibels(mse(pair))


def decibels(error: float) -> float:
    """The PSNR for a mean squared error."""
    return 10 * math.log10(PEAK**2 / error) if error else math.inf


def ssim(pair: Pair) -> float:
    """SSIM after Wang et al.: an 11x11 Gaussian with sigma 1.5, population covariance, valid region only."""

    def in_strip(sr: Pixels, hr: Pixels) -> tuple[float, int]:
        total = 0.0
        count = 0
        for x, y in zip(planes(sr, pair.channel), planes(hr, pair.channel), strict=True):
            if cv2.norm(x, y, cv2.NORM_L2SQR) > FLOAT32_MSE_LIMIT * x.size:
                x, y = x.astype(np.float64), y.astype(np.float64)
            similarity = _similarity(x, y)[MARGIN:-MARGIN, MARGIN:-MARGIN]
            total += cv2.sumElems(similarity)[0]
            count += similarity.size
        return total, count

    return _mean_over_strips(in_strip, pair, overlap=WINDOW - 1)


def _similarity(x: Plane, y: Plane) -> Plane:
    """SSIM at each pixel. With s = x + y and d = x - y it needs four filtered maps, not five."""
    mean_s, variance_s = _local_moments(x + y)
    mean_d, variance_d = _local_moments(x - y)
    similarity = _ssim_factor(np.square(mean_s, out=mean_s), np.square(mean_d, out=mean_d), C1)  # luminance
    similarity *= _ssim_factor(variance_s, variance_d, C2)  # contrast and structure
    return similarity


def _local_moments(plane: Plane) -> tuple[Plane, Plane]:
    """The windowed mean and variance. Overwrites `plane`."""
    centre = cv2.mean(plane)[0]
    plane -= centre  # keeps the squares small, and with them the rounding error
    mean = _blur(plane)
    variance = _blur(np.square(plane, out=plane))
    variance -= np.square(mean, out=plane)
    mean += centre
    return mean, variance


def _ssim_factor(a: Plane, b: Plane, constant: float) -> Plane:
    """(a + constant - b) / (a + constant + b). Overwrites `a`."""
    a += constant
    numerator = a - b
    a += b
    return np.divide(numerator, a, out=a)


def _blur(plane: Plane) -> Plane:
    return cv2.sepFilter2D(plane, -1, GAUSSIAN, GAUSSIAN)


def _mean_over_strips(
    in_strip: Callable[[Pixels, Pixels], tuple[float, int]], pair: Pair, overlap: int
) -> float:
    """The mean over the image, where `in_strip` returns one strip's sum and number of values.

    The strips depend only on the image and are summed in order, so the number of threads changes no digit.
    """
    sr, hr = pair.inside_border()
    height, width = hr.shape[:2]
    rows = max(STRIP_PIXELS // width, 32)
    spans = [slice(top, top + rows + overlap) for top in range(0, height - overlap, rows)]
    map_strips = _thread_pool(os.getpid()).map if len(spans) > 2 else map
    results = map_strips(lambda span: in_strip(sr[span], hr[span]), spans)
    totals, counts = zip(*results, strict=True)
    return sum(totals) / sum(counts)


@cache
def _thread_pool(process_id: int) -> ThreadPoolExecutor:
    """One pool for each process, since a forked process, such as a DataLoader worker, inherits no threads."""
    return ThreadPoolExecutor(min(MAX_THREADS, max(1, cv2.getNumberOfCPUs())))
