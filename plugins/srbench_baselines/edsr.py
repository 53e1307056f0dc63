"""EDSR (Lim et al., 2017): residual blocks with no batch norm, and an upsampler with no activation."""

import torch
from torch import Tensor, nn

from srbench_common import conv, icnr_, shuffle_factors, zero_

DIV2K_MEAN = (0.4488, 0.4371, 0.4040)
# The paper scales the blocks of its large model, and not those of its baseline.
LARGE_WIDTH, LARGE_GAIN = 256, 0.1


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv1, self.conv2 = conv(width, width), conv(width, width)
        self.gain = LARGE_GAIN if width >= LARGE_WIDTH else 1
        zero_(self.conv2)  # each block starts as the identity

    def forward(self, x: Tensor) -> Tensor:
        return x.add(self.conv2(self.conv1(x).relu_()), alpha=self.gain)


class Edsr(nn.Module):
    """Works on [0, 1]. The authors' works on 0..255, which is the same network with 255 times the biases."""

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
