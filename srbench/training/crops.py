"""Random training crops, cut on the device that holds the images."""

from collections.abc import Sequence

import torch
from torch import Tensor

from srbench.hookspecs import Degrade
from srbench.images.resize import downscale


class CropSampler:
    """Draws square crops with random flips and quarter turns, using torch's global random generator.

    All pixels are stored in one tensor. A batch is then one indexing operation, and a GPU never has to wait
    for the CPU.
    """

    def __init__(self, images: Sequence[Tensor], size: int, *, by_area: bool = True) -> None:
        """Each image is a uint8 batch of one, at least `size` pixels on each side.

        With `by_area`, an image is chosen in proportion to its area. Otherwise all are equally likely.
        """
        device = images[0].device
        self.size = size
        self.by_area = by_area
        self.pixels = torch.cat([image[0].permute(1, 2, 0).reshape(-1, 3) for image in images])
        self.heights, self.widths = torch.tensor([image.shape[2:] for image in images], device=device).T
        areas = self.heights * self.widths
        self.ends = areas.cumsum(0)
        self.starts = self.ends - areas
        self.offsets = torch.arange(size, device=device)

    def draw(self, count: int) -> Tensor:
        """Returns `count` crops as a uint8 batch in channels-last layout."""
        # Six random numbers for each crop choose its image, its orientation (three) and its position (two).
        numbers = torch.randint(2**62, (6, count, 1, 1), device=self.pixels.device)
        if self.by_area:
            image = torch.searchsorted(self.ends, numbers[0] % len(self.pixels), right=True)
        else:
            image = numbers[0] % len(self.ends)
        height, width = self.heights[image], self.widths[image]

        mirror, flip, transpose = numbers[1:4] % 2 == 1
        columns = torch.where(mirror, self.offsets.flip(0), self.offsets)
        rows = torch.where(flip, self.offsets.flip(0), self.offsets).mT
        rows, columns = torch.where(transpose, columns, rows), torch.where(transpose, rows, columns)

        top = numbers[4] % (height - self.size + 1)
        left = numbers[5] % (width - self.size + 1)
        indices = self.starts[image] + (top + rows) * width + left + columns  # (count, size, size)
        return self.pixels[indices].permute(0, 3, 1, 2)


def make_pair(crops: Tensor, scale: int, degrade: Degrade | None = None) -> tuple[Tensor, Tensor]:
    """(LR, HR) in [0, 1] for uint8 HR crops. LR is the bicubic downscale, unless `degrade` makes it."""
    lr = degrade(crops) if degrade else downscale(crops, scale)
    return lr.contiguous(memory_format=torch.channels_last) / 255, crops / 255


def most_detailed(crops: Tensor, count: int) -> Tensor:
    """The `count` crops with the strongest edges. A network learns little from flat ones."""
    values = crops.permute(0, 2, 3, 1).float()
    vertical = values.diff(dim=1).square_().mean((1, 2, 3))
    horizontal = values.diff(dim=2).square_().mean((1, 2, 3))
    chosen = (vertical + horizontal).topk(count).indices
    return crops[chosen].contiguous(memory_format=torch.channels_last)
