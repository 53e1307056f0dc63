"""Wrappers for networks that work on luma only, or whose input must already be upscaled."""

from torch import Tensor, nn

from srbench.images.resize import enlarge

# BT.601 luma runs from 16/255 for black to 235/255 for white.
LUMA_OF_BLACK = 16 / 255
LUMA_SPAN = 219 / 255


def to_luma(rgb: Tensor) -> Tensor:
    """BT.601 luma as MATLAB computes it, shaped (batch, 1, height, width)."""
    red, green, blue = rgb.split(1, dim=1)
    return LUMA_OF_BLACK + (65.481 * red + 128.553 * green + 24.966 * blue) / 255


class OnLuma(nn.Module):
    """Upscale luma with a one-channel network, and the colour with bicubic interpolation.

    Args:
        network: Maps luma to luma that is `scale` times as large. Luma is MATLAB's BT.601 Y channel,
            from 16/255 to 235/255.
        scale: The upscaling factor.

    Returns:
        A module that maps RGB to RGB.

    Example:
        >>> import torch
        >>> from srbench.toolkit import OnLuma
        >>> luma_network = torch.nn.ConvTranspose2d(1, 1, 2, stride=2)
        >>> OnLuma(luma_network, scale=2)(torch.rand(1, 3, 8, 8)).shape
        torch.Size([1, 3, 16, 16])
    """

    def __init__(self, network: nn.Module, scale: int) -> None:
        super().__init__()
        self.network = network
        self.scale = scale

    def forward(self, lr: Tensor) -> Tensor:
        luma = to_luma(lr)
        # Luma contributes equally to red, green and blue, so subtracting it leaves the colour.
        colour = enlarge(lr - luma / LUMA_SPAN, self.scale)
        return colour.add_(self.network(luma), alpha=1 / LUMA_SPAN)


class PreUpscaled(nn.Module):
    """Upscale with bicubic interpolation first, for a network that refines an image at its final size.

    Args:
        network: Maps an image to another of the same size.
        scale: The upscaling factor.

    Returns:
        A module that maps LR to an image `scale` times as large.

    Example:
        >>> import torch
        >>> from srbench.toolkit import PreUpscaled
        >>> refiner = torch.nn.Conv2d(3, 3, 3, padding=1)
        >>> PreUpscaled(refiner, scale=3)(torch.rand(1, 3, 8, 8)).shape
        torch.Size([1, 3, 24, 24])
    """

    def __init__(self, network: nn.Module, scale: int) -> None:
        super().__init__()
        self.network = network
        self.scale = scale

    def forward(self, lr: Tensor) -> Tensor:
        return self.network(enlarge(lr, self.scale))
