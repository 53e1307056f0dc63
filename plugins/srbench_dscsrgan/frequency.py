"""The frequency energy loss (Eq. 16 and 17 of the paper)."""

import torch
import torch.nn.functional as F
from torch import Tensor

from srbench_dscsrgan.options import Spectrum

FREQUENCY_WEIGHT = 1e-3


def frequency_similarity(sr: Tensor, hr: Tensor, spectrum: Spectrum = "energy") -> Tensor:
    """Eq. 16: the cosine similarity of the two images' spectra, for each image of a batch."""
    return F.cosine_similarity(_spectrum(sr, spectrum), _spectrum(hr, spectrum))


def frequency_loss(sr: Tensor, hr: Tensor, spectrum: Spectrum) -> Tensor:
    """The frequency term of Eq. 17, with 1 - similarity in place of -similarity.

    The gradient is the same, and near 0 float32 keeps digits that it would lose near -1.
    """
    return FREQUENCY_WEIGHT * (1 - frequency_similarity(sr, hr, spectrum)).mean().float()


def _spectrum(images: Tensor, kind: Spectrum) -> Tensor:
    # In float64: the DC term (the image's mean) is so large that float32 rounds the cosine to 1.
    amplitude = torch.fft.fft2(images.double()).abs().flatten(2)  # (N, 3, H * W), DC first
    if kind == "energy":
        return amplitude.square().flatten(1)
    without_dc = amplitude[..., 1:].flatten(1)
    return without_dc.log1p() if kind == "log" else without_dc
