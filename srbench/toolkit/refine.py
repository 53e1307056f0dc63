"""Ways to get more from any upscaler: a self-ensemble, back-projection, and tiles for large images."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor, nn

from srbench.images.resize import resize


def flips_and_turns(upscale: Callable[[Tensor], Tensor], lr: Tensor) -> Iterator[Tensor]:
    """The upscale of each of the image's eight orientations, turned back."""
    for axes in ([], [2], [3], [2, 3]):
        for order in ((0, 1, 2, 3), (0, 1, 3, 2)):
            turned = lr.flip(axes).permute(order).contiguous(memory_format=torch.channels_last)
            yield upscale(turned).permute(order).flip(axes)


def back_project(sr: Tensor, lr: Tensor, iterations: int) -> Tensor:
    """Corrects `sr` until its own bicubic downscale matches `lr`."""
    large, small = (sr.shape[2], sr.shape[3]), (lr.shape[2], lr.shape[3])
    # Resizing is linear, so the corrections add up at the low resolution.
    correction = error = lr - resize(sr, small)
    for _ in range(iterations - 1):
        correction = correction + error - resize(resize(correction, large), small)
    return sr + resize(correction, large) if iterations else sr


class Ensemble(nn.Module):
    def __init__(self, network: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.network = network

    def forward(self, lr: Tensor) -> Tensor:
        outputs = flips_and_turns(self.network, lr)
        return sum(outputs, start=next(outputs)) / 8


class BackProjected(nn.Module):
    def __init__(self, network: nn.Module, iterations: int) -> None:
        super().__init__()
        self.network, self.iterations = network, iterations

    def forward(self, lr: Tensor) -> Tensor:
        return back_project(self.network(lr), lr, self.iterations)


class Tiled(nn.Module):
    """Upscales `tile` LR pixels at a time, each with `overlap` pixels around it that are then dropped."""

    def __init__(self, network: Callable[[Tensor], Tensor], scale: int, tile: int, overlap: int) -> None:
        super().__init__()
        self.network, self.scale, self.tile, self.overlap = network, scale, tile, overlap

    def forward(self, lr: Tensor) -> Tensor:
        batch, _, height, width = lr.shape
        sr = lr.new_empty(batch, height * self.scale, width * self.scale, 3).permute(0, 3, 1, 2)
        for rows, kept_rows, target_rows in self._spans(height):
            for columns, kept_columns, target_columns in self._spans(width):
                window = lr[..., rows, columns].clone(memory_format=torch.channels_last)
                sr[..., target_rows, target_columns] = self.network(window)[..., kept_rows, kept_columns]
        return sr

    def _spans(self, length: int) -> Iterator[tuple[slice, slice, slice]]:
        """Along one axis: each window in LR, the part of its output that is kept, and where that goes."""
        tile, scale = length if length <= self.tile + self.overlap else self.tile, self.scale
        for start in range(0, length, tile):
            end, first = min(start + tile, length), max(start - self.overlap, 0)
            kept = slice((start - first) * scale, (end - first) * scale)
            yield slice(first, end + self.overlap), kept, slice(start * scale, end * scale)
