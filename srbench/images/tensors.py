"""Between 8-bit arrays and the float tensors that methods take and return."""

from collections.abc import Callable

import torch
from torch import Tensor

from srbench.hookspecs import Pixels

STRIP_VALUES = 600_000


def to_levels(pixels: Pixels, device: torch.device | None = None) -> Tensor:
    """A uint8 batch of one, in channels-last layout."""
    return torch.tensor(pixels[None], device=device).permute(0, 3, 1, 2)


def to_tensor(pixels: Pixels, device: torch.device) -> Tensor:
    """A batch of one in [0, 1], in channels-last layout."""
    return to_levels(pixels, device).float().div_(255)


def round_levels(values: Tensor) -> Tensor:
    """Rounds half up and clips to 0..255, as MATLAB does, in place."""
    return values.add_(0.5).floor_().clamp_(0, 255)


def quantize(images: Tensor) -> Tensor:
    """Floats in [0, 1] as uint8."""
    return in_strips(lambda strip: round_levels(strip.float() * 255).to(torch.uint8), images, axis=-2)


def in_strips(work: Callable[[Tensor], Tensor], images: Tensor, axis: int) -> Tensor:
    """On a CPU, a large image's floats would leave the cache, and fragment the heap as images come and go."""
    if not images.is_cpu or images.numel() <= STRIP_VALUES:
        return work(images)
    length = max(1, STRIP_VALUES * images.shape[axis] // images.numel())
    return torch.cat([work(strip) for strip in images.split(length, axis)], axis)


def in_another_range(images: Tensor) -> bool:
    """Whether floats are plainly not on the [0, 1] scale. A network overshoots it, but not far or often."""
    values = images[..., ::4, ::4]
    return bool(((values < -0.25) | (values > 1.5)).float().mean() > 0.05)


def to_pixels(levels: Tensor) -> Pixels:
    """A uint8 batch of one as an array."""
    return levels[0].permute(1, 2, 0).contiguous().cpu().numpy()
