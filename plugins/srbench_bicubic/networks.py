"""Interpolation and back-projection as modules without parameters."""

from torch import Tensor, nn

from srbench.toolkit import Kernel, resize


class Interpolation(nn.Module):
    def __init__(self, scale: int, kernel: Kernel) -> None:
        super().__init__()
        self.scale, self.kernel = scale, kernel

    def forward(self, lr: Tensor) -> Tensor:
        return resize(lr, (lr.shape[2] * self.scale, lr.shape[3] * self.scale), self.kernel)


class BackProjection(nn.Module):
    """Corrects a bicubic upscale until its own downscale matches the input."""

    def __init__(self, scale: int, iterations: int) -> None:
        super().__init__()
        self.upscale, self.iterations = Interpolation(scale, "bicubic"), iterations

    def forward(self, lr: Tensor) -> Tensor:
        # Upscaling is linear, so the corrections add up at the low resolution.
        corrected = lr
        for _ in range(self.iterations):
            corrected = corrected + lr - resize(self.upscale(corrected), (lr.shape[2], lr.shape[3]))
        return self.upscale(corrected)
