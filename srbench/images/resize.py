"""Resizes images as MATLAB's `imresize` does: with symmetric padding, and antialiasing when shrinking."""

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
# The axes of a (batch, channels, height, width) tensor.
HEIGHT, WIDTH = 2, 3


def _cubic(x: Tensor) -> Tensor:
    x = x.abs()
    inner = (1.5 * x - 2.5) * x * x + 1
    outer = ((2.5 - 0.5 * x) * x - 4) * x + 2
    return torch.where(x <= 1, inner, outer * (x < 2))


# Each kernel's width in pixels, and the function that gives its weight at a distance from the centre.
KERNELS: dict[Kernel, tuple[int, Callable[[Tensor], Tensor]]] = {
    "nearest": (1, lambda x: ((x >= -0.5) & (x < 0.5)).double()),
    "bilinear": (2, lambda x: (1 - x.abs()).clamp(min=0)),
    "bicubic": (4, _cubic),
    "lanczos": (6, lambda x: x.sinc() * (x / 3).sinc() * (x.abs() < 3)),
}


def resize(images: Tensor, size: tuple[int, int], kernel: Kernel = "bicubic") -> Tensor:
    """Resizes images to any size, as MATLAB's `imresize` does on floats.

    Args:
        images: A float tensor, shaped (batch, channels, height, width).
        size: The new height and width.
        kernel: "nearest", "bilinear", "bicubic" or "lanczos". All but "nearest" antialias when shrinking.

    Returns:
        The resized images, neither rounded nor clipped. Gradients flow through them.

    Example:
        >>> import torch
        >>> from srbench.toolkit import resize
        >>> resize(torch.rand(1, 3, 20, 30), (15, 45)).shape
        torch.Size([1, 3, 15, 45])
    """
    # Rows are contiguous, which makes the height pass the cheaper one. So it runs on the larger image.
    axes = (WIDTH, HEIGHT) if size[0] > images.shape[HEIGHT] else (HEIGHT, WIDTH)
    for axis in axes:
        images = _resize_axis(images, axis, size[axis - HEIGHT], kernel)
    return images


def enlarge(images: Tensor, scale: int, kernel: Kernel = "bicubic") -> Tensor:
    """Enlarges images by a whole factor, as `resize` does.

    Args:
        images: A float tensor, shaped (batch, channels, height, width).
        scale: The factor by which the height and the width grow.
        kernel: "nearest", "bilinear", "bicubic" or "lanczos".

    Returns:
        The enlarged images, neither rounded nor clipped.

    Example:
        >>> import torch
        >>> from srbench.toolkit import enlarge
        >>> enlarge(torch.rand(1, 3, 20, 30), 4).shape
        torch.Size([1, 3, 80, 120])
    """
    return resize(images, (images.shape[HEIGHT] * scale, images.shape[WIDTH] * scale), kernel)


def downscale(levels: Tensor, scale: int) -> Tensor:
    """Makes the standard bicubic LR images from 8-bit HR images.

    The result equals MATLAB's bit for bit: it shrinks the height first, and rounds after each pass.

    Args:
        levels: A uint8 tensor, shaped (batch, channels, height, width). Crop its height and width to
            multiples of the scale first.
        scale: The factor by which the height and the width shrink.

    Returns:
        The LR images as a uint8 tensor.

    Example:
        >>> import torch
        >>> from srbench.toolkit import downscale, quantize
        >>> lr = downscale(quantize(torch.rand(1, 3, 80, 120)), 4)
        >>> lr.shape, lr.dtype
        (torch.Size([1, 3, 20, 30]), torch.uint8)
    """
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
    # torch.compile warns about cached functions, so it gets the function without its cache.
    taps = _taps.__wrapped__ if torch.compiler.is_compiling() else _taps
    sources, weights = taps(images.shape[axis], length, kernel, images.dtype, images.device)
    other_axis = WIDTH if axis == HEIGHT else HEIGHT
    order = (axis, 0, other_axis, 1)
    lines = images.permute(order)  # a line is a row or a column
    # Each new line is a weighted sum of a few old ones, which is just what embedding_bag computes.
    mixed = F.embedding_bag(sources, lines.flatten(1), mode="sum", per_sample_weights=weights)
    return mixed.view(length, *lines.shape[1:]).movedim((0, 1, 2, 3), order)


@lru_cache(maxsize=64)
@torch.inference_mode(False)  # cached tensors must also serve callers that record gradients
def _taps(
    old: int, new: int, kernel: Kernel, dtype: torch.dtype, device: torch.device
) -> tuple[Tensor, Tensor]:
    """For each new line, the indices of the old lines that it sums and their weights, shaped (new, taps)."""
    width, weight_at = KERNELS[kernel]
    # Stretching the kernel when shrinking is what antialiases.
    stretch = max(old / new, 1) if kernel != "nearest" else 1
    centres = (torch.arange(new, dtype=torch.float64)[:, None] + 0.5) * old / new - 0.5
    sources = (centres - width * stretch / 2).floor() + 1 + torch.arange(math.ceil(width * stretch))
    weights = weight_at((centres - sources) / stretch)
    weights /= weights.sum(1, keepdim=True)
    # Symmetric padding: an index beyond an edge is mirrored back into the image.
    wrapped = sources.long() % (2 * old)
    mirrored = torch.minimum(wrapped, 2 * old - 1 - wrapped)
    return mirrored.to(device), weights.to(device, dtype)
