"""Converts between 8-bit arrays and the tensors that methods take and return.

"Pixels" are a (height, width, 3) uint8 array. "Levels" are a (batch, 3, height, width) tensor from 0 to 255.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from srbench.hookspecs import Pixels

# The number of values that `in_strips` processes at once.
STRIP_VALUES = 600_000


def to_levels(pixels: Pixels, device: torch.device | None = None) -> Tensor:
    """The array as a uint8 batch of one image, in channels-last layout."""
    return torch.tensor(pixels[None], device=device).permute(0, 3, 1, 2)


def to_tensor(pixels: Pixels, device: torch.device) -> Tensor:
    """The array as a float batch of one image in [0, 1], in channels-last layout."""
    return to_levels(pixels, device).float().div_(255)


def round_levels(values: Tensor) -> Tensor:
    """Rounds half up and clips to 0..255, as MATLAB does, in place."""
    return values.add_(0.5).floor_().clamp_(0, 255)


def quantize(images: Tensor) -> Tensor:
    """Converts floats in [0, 1] to 8 bits, as srbench does to every output before scoring it.

    Args:
        images: A float tensor whose last two axes are height and width.

    Returns:
        A uint8 tensor of the same shape. Halves are rounded up, and values outside [0, 1] are clipped.

    Example:
        >>> import torch
        >>> from srbench.toolkit import quantize
        >>> quantize(torch.tensor([[-0.1, 0.5, 1.2]])).tolist()
        [[0, 128, 255]]
    """
    return in_strips(lambda strip: round_levels(strip.float() * 255).to(torch.uint8), images, axis=-2)


def in_strips(work: Callable[[Tensor], Tensor], images: Tensor, axis: int) -> Tensor:
    """Applies `work` to strips of a large image, split along `axis`, and joins the results.

    On a CPU, a float copy of the whole image would not fit in the processor's cache, and allocating one for
    each image would fragment the heap. On a GPU the image is processed whole.
    """
    if not images.is_cpu or images.numel() <= STRIP_VALUES:
        return work(images)
    length = max(1, STRIP_VALUES * images.shape[axis] // images.numel())
    return torch.cat([work(strip) for strip in images.split(length, axis)], axis)


def in_another_range(images: Tensor) -> bool:
    """Whether the values are clearly not in [0, 1]. Networks overshoot that range, but not far or often."""
    values = images[..., ::4, ::4]
    far_outside = (values < -0.25) | (values > 1.5)
    return bool(far_outside.float().mean() > 0.05)


def to_pixels(levels: Tensor) -> Pixels:
    """A uint8 batch of one image as a (height, width, 3) array."""
    return levels[0].permute(1, 2, 0).contiguous().cpu().numpy()
