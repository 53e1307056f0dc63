"""Random training crops, cut on the device that holds the images."""

from collections.abc import Sequence

import torch
from torch import Tensor

from srbench.hookspecs import Degrade
from srbench.images.resize import downscale


class CropSampler:
    """Draws square crops with random flips and quarter turns, from torch's own generator.

    The images lie end to end in one tensor, so a batch is a single gather and never waits for the host.
    """

    def __init__(self, images: Sequence[Tensor], size: int, *, by_area: bool = True) -> None:
        """Each image is a uint8 batch of one, at least `size` on each side.

        An image is drawn in proportion to its area, or else each as often as any other.
        """
        device = images[0].device
        self.size, self.by_area = size, by_area
        self.pixels = torch.cat([image[0].permute(1, 2, 0).reshape(-1, 3) for image in images])
        self.heights, self.widths = torch.tensor([image.shape[2:] for image in images], device=device).T
        self.ends = (self.heights * self.widths).cumsum(0)
        self.starts = self.ends - self.heights * self.widths
        self.ramp = torch.arange(size, device=device)

    def draw(self, count: int) -> Tensor:
        """A uint8 batch in channels-last layout."""
        draws = torch.randint(2**62, (6, count, 1, 1), device=self.pixels.device)
        if self.by_area:
            image = torch.searchsorted(self.ends, draws[0] % len(self.pixels), right=True)
        else:
            image = draws[0] % len(self.ends)
        height, width = self.heights[image], self.widths[image]
        mirror, flip, transpose = draws[1:4] % 2 == 1
        columns = torch.where(mirror, self.ramp.flip(0), self.ramp)
        rows = torch.where(flip, self.ramp.flip(0), self.ramp).mT
        rows, columns = torch.where(transpose, columns, rows), torch.where(transpose, rows, columns)
        top, left = draws[4] % (height - self.size + 1), draws[5] % (width - self.size + 1)
        return self.pixels[self.starts[image] + (top + rows) * width + left + columns].permute(0, 3, 1, 2)


def make_pair(crops: Tensor, scale: int, degrade: Degrade | None = None) -> tuple[Tensor, Tensor]:
    """LR and HR in [0, 1] from uint8 crops, by default degraded just as the standard test images are."""
    lr = degrade(crops) if degrade else downscale(crops, scale)
    return lr.contiguous(memory_format=torch.channels_last) / 255, crops / 255


def most_detailed(crops: Tensor, count: int) -> Tensor:
    """The crops with the strongest edges. Flat ones teach a network little."""
    values = crops.permute(0, 2, 3, 1).float()
    detail = values.diff(dim=1).square_().mean((1, 2, 3)) + values.diff(dim=2).square_().mean((1, 2, 3))
    return crops[detail.topk(count).indices].contiguous(memory_format=torch.channels_last)
