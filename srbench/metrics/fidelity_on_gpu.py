"""MSE, PSNR and SSIM on a GPU: the formulas of `fidelity`, as float64 operations on the whole image."""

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
    sum_and_difference = torch.stack([x + y, x - y])
    squared_means = _blur(sum_and_difference).square_()
    variances = _blur(sum_and_difference.square_()) - squared_means
    luminance = _ssim_factor(squared_means, C1)
    structure = _ssim_factor(variances, C2)
    return float((luminance * structure).mean())


def _ssim_factor(moments: Tensor, constant: float) -> Tensor:
    of_sum, of_difference = moments
    return (of_sum + constant - of_difference) / (of_sum + constant + of_difference)


@lru_cache(maxsize=1)  # each metric asks for the same pair
def _planes(pair: Pair, device: torch.device) -> tuple[Tensor, Tensor]:
    """The output and the HR image inside the border, each shaped (height, width, planes)."""
    inside = slice(pair.border, -pair.border or None)

    def convert(levels: Tensor) -> Tensor:
        rgb = levels[0].permute(1, 2, 0)[inside, inside].double()
        if pair.channel == "rgb":
            return rgb
        weights = rgb.new_tensor(ROUNDED.get(pair.channel, LUMA)[0])
        luma = (rgb * weights[:3]).sum(2, keepdim=True) + weights[3]
        return luma.floor_() if pair.channel in ROUNDED else luma

    return convert(to_levels(pair.sr, device)), convert(to_levels(pair.hr, device))


def _blur(planes: Tensor) -> Tensor:
    """Gaussian blur of the valid region. It sums shifted views, since float64 convolutions are slow."""
    for axis in (1, 2):
        length = planes.shape[axis] - len(GAUSSIAN) + 1
        total = torch.zeros_like(planes.narrow(axis, 0, length))
        for shift, weight in enumerate(GAUSSIAN.ravel().tolist()):
            total.add_(planes.narrow(axis, shift, length), alpha=weight)
        planes = total
    return planes
