"""Between 8-bit arrays and the float tensors that methods take and return."""

import torch
from torch import Tensor

from srbench.images.pixels import Pixels

STRIP_VALUES = 400_000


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
    if not images.is_cpu or images.numel() <= STRIP_VALUES:
        return round_levels(images.float() * 255).to(torch.uint8)
    # In strips that stay in the processor's cache: fresh memory for a large image costs more than the sums.
    levels, rows = (
        torch.empty_like(images, dtype=torch.uint8),
        max(1, STRIP_VALUES * images.shape[-2] // images.numel()),
    )
    for target, strip in zip(levels.split(rows, -2), images.split(rows, -2), strict=True):
        target.copy_(round_levels(strip.float() * 255))
    return levels


def in_another_range(images: Tensor) -> bool:
    """Whether floats are plainly not on the [0, 1] scale. A network overshoots it, but not far or often."""
    values = images[..., ::4, ::4]
    return bool(((values < -0.25) | (values > 1.5)).float().mean() > 0.05)


def to_pixels(levels: Tensor) -> Pixels:
    """A uint8 batch of one as an array."""
    return levels[0].permute(1, 2, 0).contiguous().cpu().numpy()
