"""Interpolation as a module without parameters."""

from torch import Tensor, nn

from srbench.toolkit import Kernel, enlarge


class Interpolation(nn.Module):
    def __init__(self, scale: int, kernel: Kernel) -> None:
        super().__init__()
        self.scale = scale
        self.kernel = kernel

    def forward(self, lr: Tensor) -> Tensor:
        return enlarge(lr, self.scale, self.kernel)
