"""SRGAN's generator with depthwise separable convolutions in its blocks."""

from collections.abc import Callable
from functools import partial

from torch import Tensor, nn

from srbench_common import Generator, conv
from srbench_dscsrgan.options import Activation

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


class SeparableGenerator(Generator):
    def __init__(self, scale: int, kernel: int = 3, activation: Activation = "leakyrelu") -> None:
        super().__init__(scale, BLOCKS, partial(Separable, kernel=kernel), ACTIVATIONS[activation])
