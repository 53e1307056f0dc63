"""VGG's layers for inference on a CPU, by the Winograd kernels (NNPACK's) that torch includes.

torch picks them only for large batches without oneDNN, though on one image they are far faster.
"""

import torch
from torch import Tensor, nn

from srbench.toolkit.vgg import Vgg

# NNPACK's scratch space grows with its input, so it gets strips of about this many values.
STRIP_VALUES = 1 << 23
TILE = 6


def speed_up_on_cpu(vgg: Vgg) -> None:
    if not torch.backends.nnpack.is_available():
        return
    for index, layer in enumerate(vgg.features):
        if isinstance(layer, nn.Conv2d):
            vgg.features[index] = StripConv(layer)
        elif isinstance(layer, nn.MaxPool2d):
            vgg.features[index] = Halve()


class StripConv(nn.Module):
    def __init__(self, conv: nn.Conv2d) -> None:
        super().__init__()
        self.weight, self.bias = conv.weight.contiguous(), conv.bias

    def forward(self, x: Tensor) -> Tensor:
        height, width = x.shape[2:]
        y = x.new_empty(len(x), len(self.weight), height, width)
        rows = TILE * max(STRIP_VALUES // (TILE * width * len(self.weight)), 2) - 2
        for top in range(0, height, rows):
            above = min(top, 1)  # each strip borrows a row from its neighbours
            strip = x[:, :, top - above : top + rows + 1].contiguous()
            result = torch._nnpack_spatial_convolution(strip, self.weight, self.bias, (1, 1))
            y[:, :, top : top + rows] = result[:, :, above : above + rows]
        return y


class Halve(nn.Module):
    """2x2 max pooling. torch's own is slow in the memory layout that NNPACK needs."""

    def forward(self, x: Tensor) -> Tensor:
        x = torch.maximum(x[:, :, :-1:2], x[:, :, 1::2])
        return torch.maximum(x[..., :-1:2], x[..., 1::2])
