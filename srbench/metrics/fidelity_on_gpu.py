"""The metrics of `fidelity` as whole-image tensor operations, in float64, which is what suits a GPU."""

import math
from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor

from srbench.hookspecs import Pair
from srbench.images.tensors import to_levels
from srbench.metrics.channels import LUMA, ROUNDED
from srbench.metrics.fidelity import C1, C2, GAUSSIAN, decibels


def mse(pair: Pair, device: torch.device) -> float:
    return float(F.mse_loss(*_planes(pair, device)))


def rmse(pair: Pair, device: torch.device) -> float:
    return math.sqrt(mse(pair, device))


def psnr(pair: Pair, device: torch.device) -> float:
    return decibels(mse(pair, device))


def ssim(pair: Pair, device: torch.device) -> float:
    x, y = _planes(pair, device)
    both = torch.stack([x + y, x - y])
    means = _blur(both).square_()
    variances = _blur(both.square_()) - means
    luminance, structure = ((s + c - d) / (s + c + d) for (s, d), c in ((means, C1), (variances, C2)))
    return float((luminance * structure).mean())


@lru_cache(maxsize=1)  # each metric asks for the same pair
def _planes(pair: Pair, device: torch.device) -> tuple[Tensor, Tensor]:
    """Each shaped (height, width, planes)."""

    def convert(levels: Tensor) -> Tensor:
        rgb = levels[0].permute(1, 2, 0)[inside, inside].double()
        if pair.channel == "rgb":
            return rgb
        weights = rgb.new_tensor(ROUNDED.get(pair.channel, LUMA)[0])
        luma = (rgb * weights[:3]).sum(2, keepdim=True) + weights[3]
        return luma.floor_() if pair.channel in ROUNDED else luma

    inside = slice(pair.border, -pair.border or None)
    return convert(to_levels(pair.sr, device)), convert(to_levels(pair.hr, device))


def _blur(planes: Tensor) -> Tensor:
    """Over the valid region. Sums of shifted views, since float64 convolutions have no fast kernels."""
    for axis in (1, 2):
        length = planes.shape[axis] - len(GAUSSIAN) + 1
        total = torch.zeros_like(planes.narrow(axis, 0, length))
        for shift, weight in enumerate(GAUSSIAN.ravel().tolist()):
            total.add_(planes.narrow(axis, shift, length), alpha=weight)
        planes = total
    return planes
