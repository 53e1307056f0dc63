"""The discriminator, and the frequency energy similarity of Eq. 16."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from srbench_dscsrgan.options import Spectrum

WIDTHS = (64, 64, 128, 128, 256, 256, 512, 512)
SLOPE = 0.2
FREQUENCY_WEIGHT = 1e-3


class Discriminator(nn.Sequential):
    """Maps (N, 3, H, W) images to (N,) logits."""

    def __init__(self, *, batch_norm: bool = False) -> None:
        layers: list[nn.Module] = []
        for index, (inputs, outputs) in enumerate(zip((3, *WIDTHS), WIDTHS, strict=False)):
            layers.append(nn.Conv2d(inputs, outputs, 3, stride=1 + index % 2, padding=1))
            if batch_norm and index > 0:
                layers.append(nn.BatchNorm2d(outputs))
            layers.append(nn.LeakyReLU(SLOPE, inplace=True))
        super().__init__(
            *layers,
            nn.AdaptiveAvgPool2d(1),
            nn.Conv2d(WIDTHS[-1], 1024, 1),
            nn.LeakyReLU(SLOPE, inplace=True),
            nn.Conv2d(1024, 1, 1),
            nn.Flatten(0),
        )
        # Without BN, torch's default scale would shrink the signal to nothing over ten layers.
        for layer in self:
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight, SLOPE)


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
