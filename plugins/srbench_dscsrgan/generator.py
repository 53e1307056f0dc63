"""The generator, and the exact rewrite that makes it fast."""

from collections.abc import Callable
from copy import deepcopy

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from srbench.toolkit import conv, conv_before_shuffle, icnr_, shuffle_factors, zero_
from srbench_dscsrgan.options import Activation

WIDTH = 64
BLOCKS = 8
ACTIVATIONS: dict[Activation, Callable[[], nn.Module]] = {
    "leakyrelu": lambda: nn.LeakyReLU(0.2, inplace=True),
    "prelu": nn.PReLU,
    "tanhshrink": nn.Tanhshrink,
    "softsign": nn.Softsign,
}


class Separable(nn.Module):
    """A depthwise conv, then a pointwise one (Eq. 9). `kernel=1` has no bias, which gives Table 1's count."""

    def __init__(self, inputs: int, outputs: int, kernel: int) -> None:
        super().__init__()
        self.depthwise = conv(inputs, inputs, kernel, groups=inputs, bias=False)
        self.pointwise = conv(inputs, outputs, 1, bias=kernel > 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.pointwise(self.depthwise(x))


class Block(nn.Module):
    def __init__(self, kernel: int, activation: Activation) -> None:
        super().__init__()
        self.conv1, self.conv2 = Separable(WIDTH, WIDTH, kernel), Separable(WIDTH, WIDTH, kernel)
        self.norm1: nn.Module = nn.BatchNorm2d(WIDTH)
        self.norm2: nn.Module = nn.BatchNorm2d(WIDTH)
        self.activation = ACTIVATIONS[activation]()
        zero_(self.norm2)  # each block starts as the identity

    def forward(self, x: Tensor) -> Tensor:
        return x + self.norm2(self.conv2(self.activation(self.norm1(self.conv1(x)))))

    def absorb_norms(self) -> None:
        """Merges each batch norm's running statistics into the conv before it."""
        for separable, norm in ((self.conv1, self.norm1), (self.conv2, self.norm2)):
            assert isinstance(norm, nn.BatchNorm2d)
            separable.pointwise = fuse_conv_bn_eval(separable.pointwise, norm)
        self.norm1 = self.norm2 = nn.Identity()


class Upsampler(nn.Module):
    def __init__(self, factor: int) -> None:
        super().__init__()
        self.factor = factor
        self.conv = conv(WIDTH, WIDTH * factor**2)
        self.activation = nn.PReLU()
        icnr_(self.conv, factor)

    def forward(self, x: Tensor) -> Tensor:
        return self.activation(F.pixel_shuffle(self.conv(x), self.factor))


class Generator(nn.Module):
    def __init__(self, scale: int, kernel: int = 3, activation: Activation = "leakyrelu") -> None:
        super().__init__()
        self.head, self.head_activation = conv(3, WIDTH, 9), nn.PReLU()
        self.blocks = nn.Sequential(*(Block(kernel, activation) for _ in range(BLOCKS)))
        self.merge = nn.Sequential(Separable(WIDTH, WIDTH, kernel), nn.PReLU())
        self.upsamplers = nn.Sequential(*map(Upsampler, shuffle_factors(scale)))
        self.tail = conv(WIDTH, 3, 9)
        _favour_centre(self.head)
        zero_(self.tail)

    def features(self, lr: Tensor) -> Tensor:
        shallow = self.head_activation(self.head(2 * lr - 1))  # (N, 64, H, W)
        return shallow + self.merge(self.blocks(shallow))

    def forward(self, lr: Tensor) -> Tensor:
        large = self.upsamplers(self.features(lr))  # (N, 64, scale * H, scale * W)
        return _to_image(self.tail(large))


class Folded(nn.Module):
    """The same function of the same parameters, with the 9x9 conv moved before the last shuffle."""

    def __init__(self, generator: Generator) -> None:
        super().__init__()
        self.generator = generator

    def forward(self, lr: Tensor) -> Tensor:
        *early, last = self.generator.upsamplers
        assert isinstance(last, Upsampler)
        x = self.generator.features(lr)
        for upsampler in early:
            x = upsampler(x)
        x = last.activation(last.conv(x))  # a PReLU with one slope commutes with the shuffle
        return _to_image(conv_before_shuffle(x, self.generator.tail, last.factor))


def fold_for_inference(generator: Generator) -> Folded:
    copy = deepcopy(generator).eval()
    for block in copy.blocks:
        assert isinstance(block, Block)
        block.absorb_norms()
    return Folded(copy)


def _to_image(x: Tensor) -> Tensor:
    return (torch.tanh(x.float()) + 1) / 2  # bf16 could not tell all 256 levels apart


@torch.no_grad()
def _favour_centre(layer: nn.Conv2d) -> None:
    """Tapers random 9x9 filters, so that the first features keep fine detail instead of averaging it."""
    offsets = torch.arange(layer.kernel_size[0]) - layer.kernel_size[0] // 2
    taper = torch.exp(-(offsets[:, None] ** 2 + offsets**2) / 2)
    layer.weight.mul_(taper / taper.square().mean().sqrt())
