"""SRCNN, FSRCNN and ESPCN. Each maps luma to luma."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from srbench.toolkit import PreUpscaled
from srbench_common import conv, favour_centre_, zero_

MID_GREY = 0.5


class Srcnn(PreUpscaled):
    """The 9-5-5 network of Dong et al., 2016, which pads by repeating the edge."""

    def __init__(self, scale: int) -> None:
        first, second, last = (
            nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, padding_mode="replicate")
            for inputs, outputs, kernel in ((1, 64, 9), (64, 32, 5), (32, 1, 5))
        )
        _start_grey(first, last, spread=3)
        super().__init__(nn.Sequential(first, nn.ReLU(True), second, nn.ReLU(True), last), scale)


class Fsrcnn(nn.Module):
    def __init__(self, scale: int, mappings: int = 4) -> None:
        super().__init__()
        layers = [conv(1, 56, 5), conv(56, 12, 1), *(conv(12, 12) for _ in range(mappings)), conv(12, 56, 1)]
        self.body = nn.Sequential()
        for layer in layers:
            self.body.extend([layer, nn.PReLU(layer.out_channels)])
        self.tail = nn.ConvTranspose2d(56, 1, 9, stride=scale, padding=4, output_padding=scale - 1)
        _start_grey(layers[0], self.tail)
        for layer in layers[1:]:
            nn.init.kaiming_normal_(layer.weight, 0.25)
        for layer in layers[2:-1]:
            with torch.no_grad():  # near the identity: twelve channels have no signal to spare
                layer.weight.mul_(0.2)[..., 1, 1] += torch.eye(12)

    def forward(self, luma: Tensor) -> Tensor:
        return self.tail(self.body(luma))


class ShuffledFsrcnn(nn.Module):
    """The same function of the same parameters, with the transposed conv as a small conv and a shuffle."""

    def __init__(self, fsrcnn: Fsrcnn) -> None:
        super().__init__()
        self.fsrcnn = fsrcnn

    def forward(self, luma: Tensor) -> Tensor:
        tail = self.fsrcnn.tail
        scale, centre = tail.stride[0], tail.kernel_size[0] // 2
        radius = -(-centre // scale)
        slack = radius * scale - centre
        phases = F.pixel_unshuffle(F.pad(tail.weight, (slack, slack + scale - 1) * 2), scale)
        small = F.conv2d(self.fsrcnn.body(luma), phases.flip(2, 3).transpose(0, 1), padding=radius)
        assert tail.bias is not None
        return F.pixel_shuffle(small, scale) + tail.bias


class Espcn(nn.Sequential):
    def __init__(self, scale: int) -> None:
        first, last = conv(1, 64, 5), conv(32, scale**2)
        _start_grey(first, last)
        super().__init__(first, nn.Tanh(), conv(64, 32), nn.Tanh(), last, nn.PixelShuffle(scale))


@torch.no_grad()
def _start_grey(first: nn.Conv2d, last: nn.Conv2d | nn.ConvTranspose2d, spread: float = 1) -> None:
    """Most first filters start blind to brightness, so that their activations switch on edges."""
    assert first.bias is not None
    assert last.bias is not None
    favour_centre_(first, spread)
    edges = first.weight[len(first.weight) // 8 :]
    edges.sub_(edges.mean((2, 3), keepdim=True)).mul_(4)
    first.bias.copy_(-MID_GREY * first.weight.sum((1, 2, 3)))
    zero_(last)
    last.bias.fill_(MID_GREY)
