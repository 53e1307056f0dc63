"""The ways of scoring that `srbench explain` tries: each protocol, and the common mistakes."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np
from PIL import Image
from scipy.ndimage import uniform_filter
from skimage.metrics import structural_similarity

from srbench.hookspecs import Pair, Pixels
from srbench.images.resize import make_lr
from srbench.metrics.channels import Plane, planes
from srbench.metrics.protocols import PROTOCOLS, Protocol

Y = PROTOCOLS["y"]
NO_BORDER = replace(Y, grows_with_scale=False)
MATLAB_SSIM_SIDE = 256


@dataclass(frozen=True)
class ScoringConvention:
    """One way in which a published score may have been computed."""

    name: str
    summary: str
    protocol: Protocol = Y
    swapped: bool = False
    """Whether red and blue are swapped."""
    make_lr: Callable[[Pixels, int], Pixels] | None = None
    """Set if the LR image is made differently, so that the method must run again."""
    multiple: int | None = None
    """If set, the HR image's sides are cropped to a multiple of this."""
    pooled: bool = False
    """Whether a data set's PSNR comes from the mean MSE of its images."""
    ssim: Callable[[Plane, Plane], float] | None = None
    """Another SSIM implementation, which takes two luma planes."""

    def pair(self, sr: Pixels, hr: Pixels, scale: int, *, grey_file: bool) -> Pair:
        if self.swapped:
            sr, hr = sr[..., ::-1].copy(), hr[..., ::-1].copy()
        return self.protocol.pair(sr, hr, scale, grey_file=grey_file)


def _opencv_lr(hr: Pixels, scale: int) -> Pixels:
    size = hr.shape[1] // scale, hr.shape[0] // scale
    return np.asarray(cv2.resize(hr, size, interpolation=cv2.INTER_CUBIC), np.uint8)


def _pillow_lr(hr: Pixels, scale: int) -> Pixels:
    size = hr.shape[1] // scale, hr.shape[0] // scale
    return np.asarray(Image.fromarray(hr).resize(size, Image.Resampling.BICUBIC))


def _skimage_default_ssim(x: Plane, y: Plane) -> float:
    return float(structural_similarity(x, y, data_range=255))


def _downsampled_ssim(x: Plane, y: Plane) -> float:
    step = max(1, int(min(x.shape) / MATLAB_SSIM_SIDE + 0.5))
    x, y = (uniform_filter(plane, step, origin=step % 2 - 1)[::step, ::step] for plane in (x, y))
    return float(
        structural_similarity(x, y, data_range=255, gaussian_weights=True, use_sample_covariance=False)
    )


def luma_planes(pair: Pair) -> list[Plane]:
    return [planes(image, "y")[0].astype(np.float64) for image in pair.inside_border()]


# If two give the same score, the earlier one is preferred.
CONVENTIONS = [
    *(
        ScoringConvention(name, f"Protocol of {protocol.used_by}", protocol)
        for name, protocol in PROTOCOLS.items()
    ),
    ScoringConvention("y-no-border", "Luma, with no border cropped", NO_BORDER),
    ScoringConvention("rgb-no-border", "RGB, with no border cropped", replace(NO_BORDER, channel="rgb")),
    ScoringConvention(
        "full-range-y", "Luma on 0..255, as OpenCV and Pillow give", replace(Y, channel="grey")
    ),
    ScoringConvention("bgr-as-rgb", "Luma with red and blue swapped", swapped=True),
    ScoringConvention("pooled-mse", "PSNR of the mean MSE, not the mean PSNR", pooled=True),
    ScoringConvention("opencv-lr", "LR by OpenCV's cubic, which aliases", make_lr=_opencv_lr),
    ScoringConvention("pillow-lr", "LR by Pillow's bicubic", make_lr=_pillow_lr),
    ScoringConvention("mod-12-crop", "HR cropped like BasicSR's GTmod12", make_lr=make_lr, multiple=12),
    ScoringConvention("skimage-ssim", "scikit-image's default SSIM window", ssim=_skimage_default_ssim),
    ScoringConvention(
        "downsampled-ssim", "SSIM after MATLAB's automatic downsampling", ssim=_downsampled_ssim
    ),
]
