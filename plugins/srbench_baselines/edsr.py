"""EDSR (Lim et al., 2017): residual blocks with no batch norm, and an upsampler with no activation."""

import torch
from torch import Tensor, nn

from srbench_common import conv, icnr_, shuffle_factors, zero_

DIV2K_MEAN = (0.4488, 0.4371, 0.4040)
# The paper scales down each block's residual in its large model, but not in its baseline.
LARGE_WIDTH = 256
LARGE_RESIDUAL_SCALE = 0.1


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv1 = conv(width, width)
        self.conv2 = conv(width, width)
        self.residual_scale = LARGE_RESIDUAL_SCALE if width >= LARGE_WIDTH else 1
        zero_(self.conv2)  # each block starts as the identity

    def forward(self, x: Tensor) -> Tensor:
        return x.add(self.conv2(self.conv1(x).relu_()), alpha=self.residual_scale)


class Edsr(nn.Module):
    """Takes values in [0, 1].

    The authors' network takes 0..255. It is otherwise the same, with biases that are 255 times as large.
    """

    mean: Tensor

    def __init__(self, scale: int, blocks: int = 16, width: int = 64) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(DIV2K_MEAN).view(3, 1, 1), persistent=False)
        self.head = conv(3, width)
        self.body = nn.Sequential(*(Block(width) for _ in range(blocks)), conv(width, width))
        self.upsampler = nn.Sequential()
        for factor in shuffle_factors(scale):
            layer = conv(width, width * factor**2)
            icnr_(layer, factor)
            self.upsampler.extend([layer, nn.PixelShuffle(factor)])
        self.tail = conv(width, 3)
        zero_(self.tail)

    def forward(self, lr: Tensor) -> Tensor:
        shallow = self.head(lr - self.mean)  # (N, width, H, W)
        return self.tail(self.upsampler(shallow + self.body(shallow))).float() + self.mean
