"""The frequency energy similarity of Eq. 16."""

import torch
import torch.nn.functional as F
from torch import Tensor

from srbench_dscsrgan.options import Spectrum

FREQUENCY_WEIGHT = 1e-3


def frequency_similarity(sr: Tensor, hr: Tensor, spectrum: Spectrum = "energy") -> Tensor:
    """The cosine between two images' spectra, for each image of a batch."""
    return F.cosine_similarity(_spectrum(sr, spectrum), _spectrum(hr, spectrum))


def frequency_loss(sr: Tensor, hr: Tensor, spectrum: Spectrum) -> Tensor:
    """Eq. 17's term, plus a constant: near zero, float32 keeps the digits that it would lose near -1."""
    return FREQUENCY_WEIGHT * (1 - frequency_similarity(sr, hr, spectrum)).mean().float()


def _spectrum(images: Tensor, kind: Spectrum) -> Tensor:
    # float64, because the DC term so dominates the energy that float32 rounds the cosine to 1.
    amplitude = torch.fft.fft2(images.double()).abs().flatten(2)  # (N, 3, H * W), DC first
    if kind == "energy":
        return amplitude.square().flatten(1)
    without_dc = amplitude[..., 1:].flatten(1)
    return without_dc.log1p() if kind == "log" else without_dc
