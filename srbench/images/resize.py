"""MATLAB's `imresize`: kernels that widen when shrinking, and symmetric padding."""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor

from srbench.hookspecs import Pixels
from srbench.images.tensors import in_strips, round_levels, to_levels, to_pixels

Kernel = Literal["nearest", "bilinear", "bicubic", "lanczos"]
HEIGHT, WIDTH = 2, 3


def _cubic(x: Tensor) -> Tensor:
    x = x.abs()
    return torch.where(x <= 1, (1.5 * x - 2.5) * x * x + 1, (((2.5 - 0.5 * x) * x - 4) * x + 2) * (x < 2))


# Each kernel's width, and its weight at a distance.
KERNELS: dict[Kernel, tuple[int, Callable[[Tensor], Tensor]]] = {
    "nearest": (1, lambda x: ((x >= -0.5) & (x < 0.5)).double()),
    "bilinear": (2, lambda x: (1 - x.abs()).clamp(min=0)),
    "bicubic": (4, _cubic),
    "lanczos": (6, lambda x: x.sinc() * (x / 3).sinc() * (x.abs() < 3)),
}


def resize(images: Tensor, size: tuple[int, int], kernel: Kernel = "bicubic") -> Tensor:
    """Resizes a float batch to (height, width), with no rounding or clipping."""
    # Rows are contiguous, so the height pass is the cheap one: it gets the larger image.
    for axis in (WIDTH, HEIGHT) if size[0] > images.shape[HEIGHT] else (HEIGHT, WIDTH):
        images = _resize_axis(images, axis, size[axis - HEIGHT], kernel)
    return images


def enlarge(images: Tensor, scale: int, kernel: Kernel = "bicubic") -> Tensor:
    return resize(images, (images.shape[HEIGHT] * scale, images.shape[WIDTH] * scale), kernel)


def downscale(levels: Tensor, scale: int) -> Tensor:
    """Shrinks a uint8 batch bit for bit as MATLAB does: height first, rounding after each pass."""
    # float32 holds these sums exactly at x2 and x4, and at x3 no sum comes near a rounding tie.
    dtype = torch.float32 if scale <= 4 else torch.float64

    def shrink(axis: int, strip: Tensor) -> Tensor:
        shrunk = _resize_axis(strip.to(dtype), axis, strip.shape[axis] // scale, "bicubic")
        return round_levels(shrunk).to(torch.uint8)

    shorter = in_strips(partial(shrink, HEIGHT), levels, axis=WIDTH)
    return in_strips(partial(shrink, WIDTH), shorter, axis=HEIGHT)


def make_lr(hr: Pixels, scale: int) -> Pixels:
    return to_pixels(downscale(to_levels(hr), scale))


def _resize_axis(images: Tensor, axis: int, length: int, kernel: Kernel) -> Tensor:
    taps = _taps.__wrapped__ if torch.compiler.is_compiling() else _taps  # the compiler warns of a cache
    sources, weights = taps(images.shape[axis], length, kernel, images.dtype, images.device)
    order = (axis, 0, HEIGHT + WIDTH - axis, 1)
    lines = images.permute(order)
    # Each new line is a weighted sum of a few old ones, which is just what embedding_bag computes.
    mixed = F.embedding_bag(sources, lines.flatten(1), mode="sum", per_sample_weights=weights)
    return mixed.view(length, *lines.shape[1:]).movedim((0, 1, 2, 3), order)


@lru_cache(maxsize=64)
@torch.inference_mode(False)  # cached tensors must also serve callers that record gradients
def _taps(
    old: int, new: int, kernel: Kernel, dtype: torch.dtype, device: torch.device
) -> tuple[Tensor, Tensor]:
    """Which old lines make each new line, and their weights. Both are (new, taps)."""
    width, weight_at = KERNELS[kernel]
    stretch = max(old / new, 1) if kernel != "nearest" else 1
    centres = (torch.arange(new, dtype=torch.float64)[:, None] + 0.5) * old / new - 0.5
    sources = (centres - width * stretch / 2).floor() + 1 + torch.arange(math.ceil(width * stretch))
    weights = weight_at((centres - sources) / stretch)
    weights /= weights.sum(1, keepdim=True)
    mirrored = sources.long() % (2 * old)
    return torch.minimum(mirrored, 2 * old - 1 - mirrored).to(device), weights.to(device, dtype)
