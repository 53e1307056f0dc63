"""The built-in metrics, registered as an ordinary plugin."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

from srbench.hookspecs import Metric, hookimpl
from srbench.metrics.protocols import Pair

if TYPE_CHECKING:
    import torch


def _fidelity(name: str) -> Callable[[torch.device], Callable[[Pair], float]]:
    return lambda device: getattr(import_module("srbench.metrics.fidelity"), name)


def _load_lpips(device: torch.device) -> Callable[[Pair], float]:
    from srbench.metrics.lpips import Lpips

    return Lpips(device)


PSNR = Metric(
    name="psnr",
    summary="Peak signal-to-noise ratio, in dB",
    load=_fidelity("psnr"),
    higher_is_better=True,
    implementation="srbench, peak 255",
    decimals=2,
)
SSIM = Metric(
    name="ssim",
    summary="Structural similarity",
    load=_fidelity("ssim"),
    higher_is_better=True,
    implementation="srbench, after Wang et al.: 11x11 Gaussian, sigma 1.5, valid region, no downsampling",
    min_size=11,
)
MSE = Metric(
    name="mse",
    summary="Mean squared error, on the 0..255 scale",
    load=_fidelity("mse"),
    higher_is_better=False,
    implementation="srbench",
    decimals=2,
)
LPIPS = Metric(
    name="lpips",
    summary="Learned perceptual distance; downloads VGG16 once",
    load=_load_lpips,
    higher_is_better=False,
    implementation="srbench, LPIPS 0.1 on timm/vgg16.tv_in1k, whole RGB image",
    min_size=16,
)


@hookimpl
def srbench_metrics() -> list[Metric]:
    return [PSNR, SSIM, MSE, LPIPS]
