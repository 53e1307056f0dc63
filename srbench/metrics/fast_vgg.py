"""Faster VGG layers for inference on a CPU, using the NNPACK Winograd kernels that come with torch.

They are far faster on a single image, but torch itself picks them only for large batches without oneDNN.
The only way to ask for them is a private torch function, so it is used only on releases known to work.
"""

import torch
from torch import Tensor, nn

from srbench.toolkit.vgg import Vgg

# The (major, minor) torch releases on which `torch._nnpack_spatial_convolution` is known to work.
OLDEST_TORCH = (2, 11)
NEWEST_TORCH = (2, 14)
# NNPACK's scratch space grows with its input, so it is given strips of about this many values.
STRIP_VALUES = 1 << 23
# NNPACK computes its output in square tiles with this side.
TILE = 6


def can_use_nnpack() -> bool:
    major, minor = torch.__version__.split(".")[:2]
    return OLDEST_TORCH <= (int(major), int(minor)) <= NEWEST_TORCH and torch.backends.nnpack.is_available()


def speed_up_on_cpu(vgg: Vgg) -> None:
    """Replaces the layers in place. Where NNPACK cannot be used, the plain layers stay."""
    if not can_use_nnpack():
        return
    for index, layer in enumerate(vgg.features):
        if isinstance(layer, nn.Conv2d):
            vgg.features[index] = StripConv(layer)
        elif isinstance(layer, nn.MaxPool2d):
            vgg.features[index] = MaxPool2x2()


class StripConv(nn.Module):
    """A 3x3 convolution with padding 1, computed by NNPACK in horizontal strips."""

    def __init__(self, conv: nn.Conv2d) -> None:
        super().__init__()
        self.weight = conv.weight.contiguous()
        self.bias = conv.bias

    def forward(self, x: Tensor) -> Tensor:
        height, width = x.shape[2:]
        out_channels = len(self.weight)
        y = x.new_empty(len(x), out_channels, height, width)
        # Each strip borrows one row from above and one from below, and with those it fills whole tiles.
        tiles = max(STRIP_VALUES // (TILE * width * out_channels), 2)
        rows = TILE * tiles - 2
        for top in range(0, height, rows):
            above = min(top, 1)
            strip = x[:, :, top - above : top + rows + 1].contiguous()
            result = torch._nnpack_spatial_convolution(strip, self.weight, self.bias, (1, 1))
            y[:, :, top : top + rows] = result[:, :, above : above + rows]
        return y


class MaxPool2x2(nn.Module):
    """Replaces `nn.MaxPool2d`, which is slow in the memory layout that NNPACK needs."""

    def forward(self, x: Tensor) -> Tensor:
        x = torch.maximum(x[:, :, :-1:2], x[:, :, 1::2])
        return torch.maximum(x[..., :-1:2], x[..., 1::2])
