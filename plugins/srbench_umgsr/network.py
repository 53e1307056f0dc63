"""UMGSR's two-step network, and the one-step ResSR that its paper compares it with."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from srbench_common import conv, icnr_, shuffle_factors, zero_

WIDTH = 64
FIRST_LAYER_WIDTH = 256


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1 = conv(WIDTH, WIDTH)
        self.conv2 = conv(WIDTH, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.conv2(self.conv1(x).relu_())


class Section(nn.Module):
    """Residual blocks and a convolution, with a skip connection around them all."""

    def __init__(self, blocks: int) -> None:
        super().__init__()
        self.blocks = nn.Sequential(*(Block() for _ in range(blocks)))
        self.conv = conv(WIDTH, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.conv(self.blocks(x))


class Upsampler(nn.Module):
    def __init__(self, factor: int) -> None:
        super().__init__()
        self.factor = factor
        self.conv = conv(WIDTH, WIDTH * factor**2)

    def forward(self, x: Tensor) -> Tensor:
        return F.pixel_shuffle(self.conv(x).relu_(), self.factor)


class Network(nn.Module):
    """With `two_step`, a second section runs after the first upsampler. Without it, this is ResSR.

    With `bicubic_skip`, the network's output is added to the bicubic upscale.
    """

    def __init__(self, scale: int, *, two_step: bool = True, bicubic_skip: bool = False) -> None:
        super().__init__()
        self.scale = scale
        self.bicubic_skip = bicubic_skip
        self.widen = conv(3, FIRST_LAYER_WIDTH)
        self.narrow = conv(FIRST_LAYER_WIDTH, WIDTH, 1)
        upsamplers = [Upsampler(factor) for factor in shuffle_factors(scale)]
        if two_step:
            self.body = nn.Sequential(Section(12), upsamplers[0], Section(3), *upsamplers[1:])
        else:
            self.body = nn.Sequential(Section(16), *upsamplers)
        self.tail = conv(WIDTH, 3, 1)
        if bicubic_skip:
            self._start_as_bicubic()
        else:
            self._start_as_noise()

    def _start_as_bicubic(self) -> None:
        zero_(self.tail)
        for layer in self.body:
            if isinstance(layer, Upsampler):
                icnr_(layer.conv, layer.factor)

    def _start_as_noise(self) -> None:
        for name, parameter in self.named_parameters():
            nn.init.normal_(parameter, std=0.02 if name.endswith("weight") else 0)

    def forward(self, lr: Tensor) -> Tensor:
        x = self.narrow(self.widen(2 * lr - 1).relu_())  # (N, 64, H, W)
        x = self.tail(self.body(x)).float()  # (N, 3, scale * H, scale * W), on the [-1, 1] scale
        if self.bicubic_skip:
            # `antialias` selects MATLAB's cubic kernel.
            return x / 2 + F.interpolate(lr, scale_factor=self.scale, mode="bicubic", antialias=True)
        return (torch.tanh(x) + 1) / 2
