"""Layers and initialisations that the networks share."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def conv(inputs: int, outputs: int, kernel: int = 3, *, groups: int = 1, bias: bool = True) -> nn.Conv2d:
    """A convolution that keeps the image's size."""
    return nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, groups=groups, bias=bias)


def shuffle_factors(scale: int) -> list[int]:
    """The pixel shuffles that make a scale: one for x3, else as many x2 as it takes."""
    return [3] if scale == 3 else [2] * (scale.bit_length() - 1)


@torch.no_grad()
def icnr_(layer: nn.Conv2d, factor: int) -> None:
    """Makes a conv and the shuffle after it start as nearest-neighbour upscaling, free of checkerboards."""
    for tensor in layer.parameters():
        tensor.copy_(tensor[:: factor**2].repeat_interleave(factor**2, dim=0))


@torch.no_grad()
def zero_(layer: nn.Module) -> None:
    for tensor in layer.parameters():
        tensor.zero_()


@torch.no_grad()
def favour_centre_(layer: nn.Conv2d, spread: float = 1.0) -> None:
    """Tapers large random filters, so that the first features keep fine detail instead of averaging it."""
    offsets = (torch.arange(layer.kernel_size[0]) - layer.kernel_size[0] // 2) / spread
    taper = torch.exp(-(offsets[:, None] ** 2 + offsets**2) / 2)
    layer.weight.mul_(taper / taper.square().mean().sqrt())


def conv_before_shuffle(x: Tensor, layer: nn.Conv2d, factor: int) -> Tensor:
    """Exactly `layer(pixel_shuffle(x, factor))`, computed at the low resolution.

    Each output phase gets its own shifted copy of the kernel. A 9x9 conv 64->3 after a x2 shuffle
    becomes a 5x5 conv 256->12 before it, whose shape suits vector units far better.
    """
    radius = layer.kernel_size[0] // 2
    low_radius = -(-radius // factor)
    slack = low_radius * factor - radius
    shifts = [(slack + phase, slack + factor - 1 - phase) for phase in range(factor)]
    phases = [F.pad(layer.weight, (*columns, *rows)) for rows in shifts for columns in shifts]
    weight = F.pixel_unshuffle(torch.stack(phases, dim=1).flatten(0, 1), factor)
    bias = None if layer.bias is None else layer.bias[:, None].expand(-1, factor**2).flatten()
    return F.pixel_shuffle(F.conv2d(x, weight, bias, padding=low_radius), factor)
