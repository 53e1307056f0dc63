"""SRGAN's generator with a choice of convolution and activation, and a faster form with the same output."""

from collections.abc import Callable
from copy import deepcopy

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from srbench.toolkit.refine import Tiled
from srbench_common.layers import conv, conv_before_shuffle, favour_centre_, icnr_, shuffle_factors, zero_

WIDTH = 64
# On a CPU the last two convolutions run in tiles of this side. They reach this far beyond a tile.
TAIL_TILE = 128
TAIL_REACH = 3
# Stored on the model's card, by which runs are compared, so the wording must stay.
FOLDING_DESCRIPTION = (
    "batch norm merged into the convs; the last shuffle and 9x9 conv folded into one smaller conv"
)

MakeConv = Callable[[int, int], nn.Module]
"""Takes the input and output channels. Builds a convolution, or a module whose last child is one."""


class Block(nn.Module):
    """A residual block. Its layers are declared in running order, as third-party checkpoints list them."""

    def __init__(self, make_conv: MakeConv, make_activation: Callable[[], nn.Module]) -> None:
        super().__init__()
        self.conv1 = make_conv(WIDTH, WIDTH)
        self.norm1: nn.Module = nn.BatchNorm2d(WIDTH)
        self.activation = make_activation()
        self.conv2 = make_conv(WIDTH, WIDTH)
        self.norm2: nn.Module = nn.BatchNorm2d(WIDTH)
        zero_(self.norm2)  # each block starts as the identity

    def forward(self, x: Tensor) -> Tensor:
        return x + self.norm2(self.conv2(self.activation(self.norm1(self.conv1(x)))))

    def merge_batch_norms(self) -> None:
        """Merges each batch norm's running statistics into the convolution before it."""
        for layer, norm in ((self.conv1, self.norm1), (self.conv2, self.norm2)):
            last = list(layer.modules())[-1]
            assert isinstance(last, nn.Conv2d)
            assert isinstance(norm, nn.BatchNorm2d)
            fused = fuse_conv_bn_eval(last, norm)
            last.weight, last.bias = fused.weight, fused.bias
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
    """SRGAN's generator.

    With `centred`, the input is moved to [-1, 1], which trains faster. Third-party weights take [0, 1].
    """

    def __init__(
        self,
        scale: int,
        blocks: int = 8,
        make_conv: MakeConv = conv,
        make_activation: Callable[[], nn.Module] = nn.PReLU,
        *,
        centred: bool = True,
    ) -> None:
        super().__init__()
        self.centred = centred
        self.head = conv(3, WIDTH, 9)
        self.head_activation = nn.PReLU()
        self.blocks = nn.Sequential(*(Block(make_conv, make_activation) for _ in range(blocks)))
        self.merge = nn.Sequential(make_conv(WIDTH, WIDTH), nn.PReLU())
        self.upsamplers = nn.Sequential(*(Upsampler(factor) for factor in shuffle_factors(scale)))
        self.tail = conv(WIDTH, 3, 9)
        favour_centre_(self.head)
        zero_(self.tail)

    def features(self, lr: Tensor) -> Tensor:
        """The features that the upsamplers start from."""
        shallow = self.head_activation(self.head(2 * lr - 1 if self.centred else lr))  # (N, 64, H, W)
        return shallow + self.merge(self.blocks(shallow))

    def forward(self, lr: Tensor) -> Tensor:
        large = self.upsamplers(self.features(lr))  # (N, 64, scale * H, scale * W)
        return _to_image(self.tail(large))


class FoldedGenerator(nn.Module):
    """A faster form of a generator, which applies the last 9x9 convolution before the last pixel shuffle.

    It has the same output and shares the generator's parameters, so it can be trained in its place.
    """

    def __init__(self, generator: Generator) -> None:
        super().__init__()
        self.generator = generator

    def forward(self, lr: Tensor) -> Tensor:
        *earlier, last = self.generator.upsamplers
        assert isinstance(last, Upsampler)
        x = self.generator.features(lr)
        for upsampler in earlier:
            x = upsampler(x)

        def last_layers(x: Tensor) -> Tensor:
            x = last.activation(last.conv(x))  # a PReLU with one slope commutes with the shuffle
            return _to_image(conv_before_shuffle(x, self.generator.tail, last.factor))

        # On a CPU, allocating 256 channels of a large image takes about as long as computing them.
        if x.is_cpu and not x.requires_grad and not torch.compiler.is_compiling():
            return Tiled(last_layers, last.factor, TAIL_TILE, TAIL_REACH)(x)
        return last_layers(x)


def fold_for_inference(generator: Generator) -> FoldedGenerator:
    """A folded copy with its batch norm merged into the convolutions. It cannot be trained further."""
    copy = deepcopy(generator).eval()
    for block in copy.blocks:
        assert isinstance(block, Block)
        block.merge_batch_norms()
    return FoldedGenerator(copy)


def _to_image(x: Tensor) -> Tensor:
    return (torch.tanh(x.float()) + 1) / 2  # in float32, since bf16 cannot tell all 256 levels apart
