"""The built-in metrics, registered as an ordinary plugin.

Each loader imports its metric's module, so that listing plugins imports neither numpy nor torch. Do not
reword an `implementation`: runs store it, and their scores are compared only if it is the same.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from srbench.hookspecs import Metric, Scorer, hookimpl
from srbench.metrics.pyiqa_bridge import PYIQA

if TYPE_CHECKING:
    import torch


def _load_fidelity(name: str, device: torch.device) -> Scorer:
    if device.type == "cuda":
        from srbench.metrics import fidelity_on_gpu

        return partial(getattr(fidelity_on_gpu, name), device=device)
    from srbench.metrics import fidelity

    return getattr(fidelity, name)


def _load_spectrum(device: torch.device) -> Scorer:
    from srbench.metrics.spectrum import spectrum_distance

    return spectrum_distance


def _load_lpips(device: torch.device) -> Scorer:
    from srbench.metrics.lpips import Lpips

    return Lpips(device)


def _load_niqe(device: torch.device) -> Scorer:
    from srbench.metrics.niqe import Niqe

    return Niqe()


PSNR = Metric(
    name="psnr",
    summary="Peak signal-to-noise ratio, in dB",
    load=partial(_load_fidelity, "psnr"),
    thread_safe=True,
    higher_is_better=True,
    implementation="srbench, peak 255",
    self_contained=True,
    decimals=2,
)
SSIM = Metric(
    name="ssim",
    summary="Structural similarity",
    load=partial(_load_fidelity, "ssim"),
    thread_safe=True,
    higher_is_better=True,
    implementation="srbench, after Wang et al.: 11x11 Gaussian, sigma 1.5, valid region, no downsampling",
    self_contained=True,
    min_size=11,
)
MSE = Metric(
    name="mse",
    summary="Mean squared error, on the 0..255 scale",
    load=partial(_load_fidelity, "mse"),
    thread_safe=True,
    higher_is_better=False,
    implementation="srbench",
    self_contained=True,
    decimals=2,
)
LPIPS = Metric(
    name="lpips",
    summary="Learned perceptual distance; downloads VGG16 once",
    load=_load_lpips,
    higher_is_better=False,
    implementation="srbench, LPIPS 0.1 on timm/vgg16.tv_in1k, whole RGB image",
    self_contained=True,
    min_size=16,
)
RMSE = Metric(
    name="rmse",
    summary="Root mean squared error, on the 0..255 scale",
    load=partial(_load_fidelity, "rmse"),
    thread_safe=True,
    higher_is_better=False,
    implementation="srbench",
    self_contained=True,
    decimals=2,
)
NIQE = Metric(
    name="niqe",
    summary="Distance from natural image statistics, with no reference; not PIRM's perceptual index",
    load=_load_niqe,
    higher_is_better=False,
    implementation="srbench, after Mittal et al., with their model: rounded luma, blocks of 96 px",
    self_contained=True,
    decimals=2,
    min_size=192,
)
SPECTRUM = Metric(
    name="spectrum",
    summary="Distance between radial power spectra, in dB",
    load=_load_spectrum,
    thread_safe=True,
    higher_is_better=False,
    implementation="srbench: luma, Hann window, root mean square over 32 rings",
    self_contained=True,
    decimals=2,
    min_size=64,
)


@hookimpl
def srbench_metrics() -> list[Metric]:
    return [PSNR, SSIM, MSE, RMSE, LPIPS, NIQE, SPECTRUM, PYIQA]
