"""SRCNN, FSRCNN and ESPCN. Each takes luma and returns luma."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from srbench.toolkit import PreUpscaled
from srbench_common import conv, favour_centre_, zero_

MID_GREY = 0.5


class Srcnn(PreUpscaled):
    """The 9-5-5 network of Dong et al., 2016, which pads by repeating the edge."""

    def __init__(self, scale: int) -> None:
        first = nn.Conv2d(1, 64, 9, padding=4, padding_mode="replicate")
        second = nn.Conv2d(64, 32, 5, padding=2, padding_mode="replicate")
        last = nn.Conv2d(32, 1, 5, padding=2, padding_mode="replicate")
        _initialise_ends(first, last, spread=3)
        super().__init__(nn.Sequential(first, nn.ReLU(True), second, nn.ReLU(True), last), scale)


class Fsrcnn(nn.Module):
    """The network of Dong et al., 2016, with 56 feature channels and 12 in its mapping layers."""

    def __init__(self, scale: int, mappings: int = 4) -> None:
        super().__init__()
        extraction = conv(1, 56, 5)
        shrinking = conv(56, 12, 1)
        mapping = [conv(12, 12) for _ in range(mappings)]
        expansion = conv(12, 56, 1)
        self.body = nn.Sequential()
        for layer in [extraction, shrinking, *mapping, expansion]:
            self.body.extend([layer, nn.PReLU(layer.out_channels)])
        self.tail = nn.ConvTranspose2d(56, 1, 9, stride=scale, padding=4, output_padding=scale - 1)
        _initialise_ends(extraction, self.tail)
        for layer in [shrinking, *mapping, expansion]:
            nn.init.kaiming_normal_(layer.weight, 0.25)
        # The mapping layers start near the identity, since random filters lose too much in twelve channels.
        with torch.no_grad():
            for layer in mapping:
                layer.weight.mul_(0.2)
                layer.weight[..., 1, 1] += torch.eye(12)

    def forward(self, luma: Tensor) -> Tensor:
        return self.tail(self.body(luma))


class ShuffledFsrcnn(nn.Module):
    """A faster form of an FSRCNN, with the same output and shared parameters.

    It computes the transposed convolution as a small convolution followed by a pixel shuffle.
    """

    def __init__(self, fsrcnn: Fsrcnn) -> None:
        super().__init__()
        self.fsrcnn = fsrcnn

    def forward(self, luma: Tensor) -> Tensor:
        tail = self.fsrcnn.tail
        scale = tail.stride[0]
        centre = tail.kernel_size[0] // 2
        radius = math.ceil(centre / scale)
        slack = radius * scale - centre
        # One small kernel for each of the scale x scale output positions of an LR pixel.
        kernels = F.pixel_unshuffle(F.pad(tail.weight, (slack, slack + scale - 1) * 2), scale)
        small = F.conv2d(self.fsrcnn.body(luma), kernels.flip(2, 3).transpose(0, 1), padding=radius)
        assert tail.bias is not None
        return F.pixel_shuffle(small, scale) + tail.bias


class Espcn(nn.Sequential):
    """The network of Shi et al., 2016."""

    def __init__(self, scale: int) -> None:
        first = conv(1, 64, 5)
        last = conv(32, scale**2)
        _initialise_ends(first, last)
        super().__init__(first, nn.Tanh(), conv(64, 32), nn.Tanh(), last, nn.PixelShuffle(scale))


@torch.no_grad()
def _initialise_ends(first: nn.Conv2d, last: nn.Conv2d | nn.ConvTranspose2d, spread: float = 1) -> None:
    """Initialises a network's first and last layer, so that its output starts as mid grey.

    Seven in eight of the first layer's filters get a mean of zero. They then respond to edges, and not to
    brightness.
    """
    assert first.bias is not None
    assert last.bias is not None
    favour_centre_(first, spread)
    edge_filters = first.weight[len(first.weight) // 8 :]
    edge_filters.sub_(edge_filters.mean((2, 3), keepdim=True)).mul_(4)
    first.bias.copy_(-MID_GREY * first.weight.sum((1, 2, 3)))
    zero_(last)
    last.bias.fill_(MID_GREY)
