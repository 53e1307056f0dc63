"""The built-in degradations. Each step takes and returns 8-bit pixels, and filters pad symmetrically."""

import io
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image

from srbench.degradations.options import (
    MAX_KERNEL_SIDE,
    BlurOptions,
    JpegOptions,
    KernelOptions,
    NoiseOptions,
)
from srbench.errors import InputError, one_line
from srbench.hookspecs import DegradeStep, NoOptions, Pixels
from srbench.images.resize import make_lr

Floats = NDArray[np.float64]


def bicubic(options: NoOptions, scale: int) -> DegradeStep:
    return lambda pixels, random: make_lr(pixels, scale)


def nearest(options: NoOptions, scale: int) -> DegradeStep:
    return lambda pixels, random: pixels[scale // 2 :: scale, scale // 2 :: scale]


def blur(options: BlurOptions, scale: int) -> DegradeStep:
    across = options.across or options.sigma
    angle = math.radians(options.angle or 0)
    radius = options.size // 2 if options.size else math.ceil(3 * max(options.sigma, across))
    down, right = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    # Distances from the centre along the blur's two axes, in standard deviations.
    u = (right * math.cos(angle) - down * math.sin(angle)) / options.sigma
    v = (right * math.sin(angle) + down * math.cos(angle)) / across
    weights = np.exp(-(u**2 + v**2) / 2)
    return lambda pixels, random: _rounded(_filtered(pixels, weights, (radius, radius)))


def kernel(options: KernelOptions, scale: int) -> DegradeStep:
    """The kernel's centre of mass is put at the centre of each LR pixel, so LR stays aligned with HR."""
    from scipy import ndimage

    if options.path is None:
        raise InputError("The kernel degradation needs a file. Write kernel:path=FILE.")
    weights = np.pad(_read_kernel(options.path), scale + 2)
    # The point of the kernel that must lie over the top-left pixel of each scale x scale block.
    corner = np.array(ndimage.center_of_mass(weights)) - (scale - 1) / 2
    anchor = corner.round().astype(int)
    weights = ndimage.shift(weights, anchor - corner)
    return lambda pixels, random: _rounded(_filtered(pixels, weights, tuple(anchor))[::scale, ::scale])


def noise(options: NoiseOptions, scale: int) -> DegradeStep:
    def add_noise(pixels: Pixels, random: Generator) -> Pixels:
        source = np.random.default_rng([options.seed or 0, int(random.integers(2**63))])
        return _rounded(pixels + source.normal(0, options.sigma, pixels.shape))

    return add_noise


def jpeg(options: JpegOptions, scale: int) -> DegradeStep:
    def compress(pixels: Pixels, random: Generator) -> Pixels:
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, "JPEG", quality=options.quality, subsampling="4:2:0")
        return np.asarray(Image.open(file))

    return compress


LOADERS: dict[str, Callable[[Any, int], DegradeStep]] = {
    "bicubic": bicubic,
    "nearest": nearest,
    "blur": blur,
    "kernel": kernel,
    "noise": noise,
    "jpeg": jpeg,
}


def _filtered(pixels: Pixels, weights: Floats, anchor: tuple[int, ...]) -> Floats:
    """Correlates with the normalised kernel, whose (row, column) `anchor` lies over each pixel."""
    anchor_xy = int(anchor[1]), int(anchor[0])
    values = pixels.astype(np.float64)
    result = cv2.filter2D(
        values, -1, weights / weights.sum(), anchor=anchor_xy, borderType=cv2.BORDER_REFLECT
    )
    return np.asarray(result, np.float64)


def _rounded(values: Floats) -> Pixels:
    return np.floor(values + 0.5).clip(0, 255).astype(np.uint8)


def _read_kernel(path: Path) -> Floats:
    try:
        matrices = [np.atleast_2d(np.squeeze(array)).astype(np.float64) for array in _read_arrays(path)]
    except Exception as error:  # each reader raises its own kinds of error
        raise InputError(
            f"{path} cannot be read as a .npy, .mat or text matrix ({one_line(error)})."
        ) from error
    if len(matrices) != 1 or matrices[0].ndim != 2 or max(matrices[0].shape) > MAX_KERNEL_SIDE:
        raise InputError(f"{path} must hold one matrix, of at most {MAX_KERNEL_SIDE} rows and columns.")
    (weights,) = matrices
    if not np.isfinite(weights).all() or weights.sum() <= abs(weights).sum() / 4:
        raise InputError(f"{path} is not a blur kernel: its values must be finite, and mostly positive.")
    return weights


def _read_arrays(path: Path) -> list[NDArray[Any]]:
    from scipy.io import loadmat

    if path.suffix.lower() == ".mat":
        with path.open("rb") as file:
            return [array for name, array in loadmat(file).items() if not name.startswith("__")]
    if path.suffix.lower() == ".npy":
        return [np.load(path, allow_pickle=False)]
    lines = path.read_text("utf-8-sig").replace(",", " ").splitlines()
    return [np.loadtxt(lines, ndmin=2)]
