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
    """A depthwise convolution followed by a pointwise one (Eq. 9 of the paper).

    With `kernel=1` there is no bias, which gives exactly the parameter count of the paper's Table 1.
    """

    def __init__(self, inputs: int, outputs: int, kernel: int) -> None:
        super().__init__()
        self.depthwise = conv(inputs, inputs, kernel, groups=inputs, bias=False)
        self.pointwise = conv(inputs, outputs, 1, bias=kernel > 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.pointwise(self.depthwise(x))


class SeparableGenerator(Generator):
    def __init__(self, scale: int, kernel: int = 3, activation: Activation = "leakyrelu") -> None:
        super().__init__(scale, BLOCKS, partial(Separable, kernel=kernel), ACTIVATIONS[activation])
