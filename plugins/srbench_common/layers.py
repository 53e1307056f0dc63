"""Layers and initialisations that the networks share."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def conv(inputs: int, outputs: int, kernel: int = 3, *, groups: int = 1, bias: bool = True) -> nn.Conv2d:
    """A convolution that keeps the image's size."""
    return nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, groups=groups, bias=bias)


def shuffle_factors(scale: int) -> list[int]:
    """The factors of the pixel shuffles that reach a scale: [3] for x3, and otherwise a list of 2s."""
    if scale == 3:
        return [3]
    return [2] * round(math.log2(scale))


@torch.no_grad()
def icnr_(layer: nn.Conv2d, factor: int) -> None:
    """ICNR initialisation, for a convolution that is followed by a pixel shuffle.

    The two then start as nearest-neighbour upscaling, which avoids checkerboard artefacts.
    """
    for tensor in layer.parameters():
        tensor.copy_(tensor[:: factor**2].repeat_interleave(factor**2, dim=0))


@torch.no_grad()
def zero_(layer: nn.Module) -> None:
    for tensor in layer.parameters():
        tensor.zero_()


@torch.no_grad()
def favour_centre_(layer: nn.Conv2d, spread: float = 1.0) -> None:
    """Multiplies a layer's random filters by a Gaussian window whose deviation is `spread` pixels.

    Large filters would otherwise average away fine detail at the start of training.
    """
    offsets = (torch.arange(layer.kernel_size[0]) - layer.kernel_size[0] // 2) / spread
    taper = torch.exp(-(offsets[:, None] ** 2 + offsets**2) / 2)
    layer.weight.mul_(taper / taper.square().mean().sqrt())


def conv_before_shuffle(x: Tensor, layer: nn.Conv2d, factor: int) -> Tensor:
    """Exactly `layer(pixel_shuffle(x, factor))`, computed at the low resolution.

    Each of the factor x factor output positions of an LR pixel gets its own shifted copy of the kernel.
    For example, a 9x9 convolution from 64 to 3 channels after a x2 shuffle becomes a 5x5 convolution from
    256 to 12 channels before it. That shape makes far better use of a processor's vector units.
    """
    radius = layer.kernel_size[0] // 2
    low_radius = math.ceil(radius / factor)
    slack = low_radius * factor - radius
    paddings = [(slack + shift, slack + factor - 1 - shift) for shift in range(factor)]
    shifted_kernels = [F.pad(layer.weight, (*columns, *rows)) for rows in paddings for columns in paddings]
    weight = F.pixel_unshuffle(torch.stack(shifted_kernels, dim=1).flatten(0, 1), factor)
    bias = None if layer.bias is None else layer.bias[:, None].expand(-1, factor**2).flatten()
    return F.pixel_shuffle(F.conv2d(x, weight, bias, padding=low_radius), factor)
