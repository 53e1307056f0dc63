"""Wrappers for any upscaler: a self-ensemble, back-projection, and tiling for large images."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor, nn

from srbench.images.resize import resize

UPRIGHT = (0, 1, 2, 3)
TRANSPOSED = (0, 1, 3, 2)


def flips_and_turns(upscale: Callable[[Tensor], Tensor], lr: Tensor) -> Iterator[Tensor]:
    """Upscales the image in each of its eight orientations, and yields each output turned upright again."""
    for flipped_axes in ([], [2], [3], [2, 3]):
        for axis_order in (UPRIGHT, TRANSPOSED):
            turned = lr.flip(flipped_axes).permute(axis_order).contiguous(memory_format=torch.channels_last)
            yield upscale(turned).permute(axis_order).flip(flipped_axes)


def back_project(sr: Tensor, lr: Tensor, iterations: int) -> Tensor:
    """Corrects `sr`, so that its bicubic downscale comes closer to `lr` with each iteration."""
    if not iterations:
        return sr
    sr_size = (sr.shape[2], sr.shape[3])
    lr_size = (lr.shape[2], lr.shape[3])
    # Resizing is linear, so the corrections can be summed at the low resolution and applied once.
    error = lr - resize(sr, lr_size)
    correction = error
    for _ in range(iterations - 1):
        correction = correction + error - resize(resize(correction, sr_size), lr_size)
    return sr + resize(correction, sr_size)


class Ensemble(nn.Module):
    """Average a network's outputs over the eight flips and rotations of the input (a self-ensemble).

    Args:
        network: A module or a function that upscales a batch of images. It is called eight times.

    Returns:
        A module that upscales as `network` does.

    Example:
        >>> import torch
        >>> from srbench.toolkit import Ensemble
        >>> Ensemble(torch.nn.Upsample(scale_factor=2))(torch.rand(1, 3, 8, 10)).shape
        torch.Size([1, 3, 16, 20])
    """

    def __init__(self, network: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.network = network

    def forward(self, lr: Tensor) -> Tensor:
        outputs = flips_and_turns(self.network, lr)
        total = next(outputs)
        for output in outputs:
            total = total + output
        return total / 8


class BackProjected(nn.Module):
    """Correct a network's output by iterative back-projection, until its downscale matches the input.

    This assumes that the input was made by bicubic downscaling. It would restore any noise or blur.

    Args:
        network: A module that upscales a batch of images.
        iterations: The number of corrections. With 0, the output is unchanged.

    Returns:
        A module that upscales as `network` does.

    Example:
        >>> import torch
        >>> from srbench.toolkit import BackProjected, resize
        >>> lr = torch.rand(1, 3, 8, 8)
        >>> sr = BackProjected(torch.nn.Upsample(scale_factor=2), iterations=20)(lr)
        >>> torch.allclose(resize(sr, (8, 8)), lr, atol=0.01)
        True
    """

    def __init__(self, network: nn.Module, iterations: int) -> None:
        super().__init__()
        self.network = network
        self.iterations = iterations

    def forward(self, lr: Tensor) -> Tensor:
        return back_project(self.network(lr), lr, self.iterations)


class Tiled(nn.Module):
    """Upscales an image in square tiles of `tile` LR pixels.

    The network also sees `overlap` pixels around each tile, and their part of its output is dropped.
    """

    def __init__(self, network: Callable[[Tensor], Tensor], scale: int, tile: int, overlap: int) -> None:
        super().__init__()
        self.network = network
        self.scale = scale
        self.tile = tile
        self.overlap = overlap

    def forward(self, lr: Tensor) -> Tensor:
        batch, _, height, width = lr.shape
        sr = lr.new_empty(batch, height * self.scale, width * self.scale, 3).permute(0, 3, 1, 2)
        for rows, kept_rows, target_rows in self._tiles_along(height):
            for columns, kept_columns, target_columns in self._tiles_along(width):
                window = lr[..., rows, columns].clone(memory_format=torch.channels_last)
                sr[..., target_rows, target_columns] = self.network(window)[..., kept_rows, kept_columns]
        return sr

    def _tiles_along(self, length: int) -> Iterator[tuple[slice, slice, slice]]:
        """For each tile along one axis: its window in LR, the part of the output to keep, and its place."""
        fits_one_window = length <= self.tile + self.overlap
        tile = length if fits_one_window else self.tile
        for start in range(0, length, tile):
            end = min(start + tile, length)
            window = slice(max(start - self.overlap, 0), end + self.overlap)
            kept = slice((start - window.start) * self.scale, (end - window.start) * self.scale)
            target = slice(start * self.scale, end * self.scale)
            yield window, kept, target
