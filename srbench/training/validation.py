"""Scores a network on the held-out images during training, in the same way as `srbench run`."""

from collections.abc import Sequence
from statistics import fmean

import torch
from torch import nn

from srbench.hookspecs import Pair, Pixels
from srbench.images.resize import make_lr
from srbench.images.tensors import quantize, to_pixels, to_tensor
from srbench.metrics.catalogue import LPIPS, PSNR, SSIM
from srbench.metrics.protocols import PROTOCOLS
from srbench.specs import parse_metric

METRICS = {metric.name: metric for metric in (PSNR, SSIM, LPIPS)}


class Validator:
    def __init__(self, images: Sequence[Pixels], scale: int, device: torch.device) -> None:
        self.pairs = [(to_tensor(make_lr(hr, scale), device), hr) for hr in images]
        self.border = PROTOCOLS["y"].border(scale)
        self.scorers = {name: parse_metric(name, METRICS).load(device) for name in METRICS}

    @torch.no_grad()
    def __call__(self, network: nn.Module, metrics: Sequence[str]) -> dict[str, float]:
        """The mean score over the images, for each metric named. Leaves the network in eval mode."""
        network.eval()
        pairs = [Pair(to_pixels(quantize(network(lr))), hr, self.border) for lr, hr in self.pairs]
        return {name: fmean(map(self.scorers[name], pairs)) for name in metrics}
