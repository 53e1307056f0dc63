"""Networks that see only luma, or that expect their input to be upscaled already."""

from torch import Tensor, nn

from srbench.images.resize import enlarge

BLACK, SPAN = 16 / 255, 219 / 255


def to_luma(rgb: Tensor) -> Tensor:
    """BT.601 luma as MATLAB gives it, from 16/255 to 235/255. Shaped (batch, 1, height, width)."""
    red, green, blue = rgb.split(1, dim=1)
    return BLACK + (65.481 * red + 128.553 * green + 24.966 * blue) / 255


class OnLuma(nn.Module):
    """Upscales luma with a one-channel network, and the colour with bicubic."""

    def __init__(self, network: nn.Module, scale: int) -> None:
        super().__init__()
        self.network, self.scale = network, scale

    def forward(self, lr: Tensor) -> Tensor:
        luma = to_luma(lr)
        # Luma adds the same to red, green and blue, so what is left without it is the colour.
        return enlarge(lr - luma / SPAN, self.scale).add_(self.network(luma), alpha=1 / SPAN)


class PreUpscaled(nn.Module):
    """Gives the network a bicubic upscale to refine."""

    def __init__(self, network: nn.Module, scale: int) -> None:
        super().__init__()
        self.network, self.scale = network, scale

    def forward(self, lr: Tensor) -> Tensor:
        return self.network(enlarge(lr, self.scale))
