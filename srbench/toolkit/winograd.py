"""3x3 convolutions by Winograd's F(4x4, 3x3) (Lavin and Gray, 2016), to train faster on a CPU.

A 4x4 tile of output takes 36 products per channel pair instead of 144. The result is within about 1e-5 of
the direct one: good for gradients, but whatever is scored keeps the direct convolution.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

TILE, WINDOW = 4, 6
# With fewer channels, or fewer pixels in a batch, the transforms cost more than they save.
MIN_CHANNELS, MIN_PIXELS = 64, 1024

WINDOW_TRANSFORM = torch.tensor(
    [
        [4.0, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ]
)
TILE_TRANSFORM = torch.tensor(
    [[1.0, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]
)
_KERNEL_AXIS = torch.tensor([[6.0, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
KERNEL_TRANSFORM = torch.kron(_KERNEL_AXIS, _KERNEL_AXIS)


class WinogradConv(nn.Conv2d):
    """A 3x3 conv that takes Winograd's way while it is trained on a CPU."""

    def __init__(self, inputs: int, outputs: int, *, bias: bool) -> None:
        super().__init__(inputs, outputs, 3, padding=1, bias=bias)

    def forward(self, x: Tensor) -> Tensor:
        if (
            x.requires_grad
            and x.is_cpu
            and x.dtype == torch.float32
            and not torch.is_autocast_enabled("cpu")  # bf16 is too coarse for the transforms
            and x.numel() >= MIN_PIXELS * self.in_channels
        ):
            return winograd_conv(x, self.weight, self.bias)
        return super().forward(x)


def winograd_conv(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    batch, channels, height, width = x.shape
    to_windows, to_pixels = _transforms(batch, height, width)
    windows = _Mix.apply(x.permute(0, 2, 3, 1).reshape(-1, channels), to_windows)
    kernels = KERNEL_TRANSFORM @ weight.permute(2, 3, 0, 1).reshape(9, -1)
    products = windows.view(WINDOW**2, -1, channels) @ kernels.view(WINDOW**2, -1, channels).mT
    pixels = _Mix.apply(products.flatten(0, 1), to_pixels)
    images = pixels.view(batch, height, width, -1).permute(0, 3, 1, 2)
    # A new tensor, not a view: an in-place activation on a view would copy in the backward pass.
    return images.clone() if bias is None else images + bias[:, None, None]


@dataclass(frozen=True)
class _Sparse:
    """A sparse matrix as `embedding_bag` takes it, which multiplies far faster than torch.sparse does."""

    columns: Tensor
    starts: Tensor
    values: Tensor

    @classmethod
    def of(cls, rows: Tensor, columns: Tensor, values: Tensor, height: int) -> "_Sparse":
        order, counts = rows.argsort(stable=True), rows.bincount(minlength=height)
        return cls(columns[order].int(), (counts.cumsum(0) - counts).int(), values[order])

    def __matmul__(self, dense: Tensor) -> Tensor:
        dense = dense.detach().contiguous()
        return F.embedding_bag(self.columns, dense, self.starts, mode="sum", per_sample_weights=self.values)


class _Mix(torch.autograd.Function):
    """Multiplies by a sparse matrix, given with its transpose."""

    @staticmethod
    def forward(context: Any, dense: Tensor, matrices: tuple[_Sparse, _Sparse]) -> Tensor:
        context.matrices = matrices
        return matrices[0] @ dense

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _Mix.apply(gradient, context.matrices[::-1]), None


@lru_cache(maxsize=16)
def _transforms(batch: int, height: int, width: int) -> tuple[tuple[_Sparse, _Sparse], ...]:
    """From pixels to transformed windows, zero padding included, and from their products back to pixels."""
    to_windows = _tiled(WINDOW_TRANSFORM, -1, batch, height, width)
    return to_windows, _tiled(TILE_TRANSFORM.T.contiguous(), 0, batch, height, width)[::-1]


def _tiled(transform: Tensor, offset: int, batch: int, height: int, width: int) -> tuple[_Sparse, _Sparse]:
    """Applies `transform` along both axes of each tile. Its rows are ordered by coefficient, then by tile."""
    tiles = torch.cartesian_prod(*map(torch.arange, (batch, -(-height // TILE), -(-width // TILE))))
    both_axes = torch.kron(transform, transform)
    coefficient, position = both_axes.nonzero().T[..., None]
    y = tiles[:, 1] * TILE + offset + position // transform.shape[1]
    x = tiles[:, 2] * TILE + offset + position % transform.shape[1]
    inside = (y >= 0) & (y < height) & (x >= 0) & (x < width)
    stride = len(tiles) | 1  # a power of two would put all of a tile's coefficients in one cache set
    rows = (coefficient * stride + torch.arange(len(tiles)))[inside]
    columns = ((tiles[:, 0] * height + y) * width + x)[inside]
    values = both_axes[coefficient, position].expand_as(inside)[inside]
    return (
        _Sparse.of(rows, columns, values, WINDOW**2 * stride),
        _Sparse.of(columns, rows, values, batch * height * width),
    )
