"""Training crops for a zero-shot fit, made from the input image alone."""

import math
from collections.abc import Iterator, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from srbench.toolkit import enlarge, quantize, resize
from srbench.training.crops import CropSampler, most_detailed
from srbench_common.fitting import FitRecipe

# A collage draws this many crops for each one that it needs, and keeps the most detailed.
DRAWS_PER_CROP = 3
# A collage's mask is interpolated from a square of random numbers with this side.
MASK_NOISE_SIDE = 8
# The logarithm of the largest factor by which a warp stretches one axis and squeezes the other.
MAX_LOG_STRETCH = 0.25


class InputCrops:
    """Random crops of rescaled copies of the images. A fit uses them as its HR targets.

    The side of a crop is a multiple of `multiple`, so that it can be downscaled by that factor.
    """

    def __init__(self, images: Sequence[Tensor], multiple: int, recipe: FitRecipe) -> None:
        self.recipe = recipe
        smallest, largest, count = recipe.rescales
        copies = []
        for image in images:
            for factor in torch.linspace(smallest, largest, count).tolist():
                size = (round(image.shape[2] * factor), round(image.shape[3] * factor))
                copies.append(quantize(resize(image, size)))
        if recipe.warps:
            copies += _warped_copies(images[0], torch.linspace(smallest, largest, recipe.warps).tolist())
        shortest_side = min(min(copy.shape[2:]) for copy in copies)
        side = min(recipe.crop, shortest_side)
        self.sampler = CropSampler(copies, side - side % multiple, by_area=recipe.draw_by_area)

    def draw(self) -> Tensor:
        """Returns one uint8 batch of crops."""
        if self.recipe.collage:
            return self._draw_collages()
        return self.sampler.draw(self.recipe.batch)

    def _draw_collages(self) -> Tensor:
        """Covers random parts of each crop with another crop.

        A small input has so few patches that the network soon memorises them. The borders between the two
        crops are new edges at every step, at every angle and between the image's own colours and textures.
        """
        below = self._draw_recoloured()
        above = self._draw_recoloured()
        collages = torch.lerp(below, above, _random_mask(below))
        return quantize(collages).contiguous(memory_format=torch.channels_last)

    def _draw_recoloured(self) -> Tensor:
        """Detailed crops in [0, 1], with their channels shuffled. About half of them are inverted."""
        batch = self.recipe.batch
        crops = most_detailed(self.sampler.draw(DRAWS_PER_CROP * batch), batch) / 255
        channel_order = torch.rand(3, device=crops.device).argsort()
        crops = crops[:, channel_order]
        stays_positive = torch.rand_like(crops[:, :1, :1, :1]) < 0.5
        return torch.where(stays_positive, crops, 1 - crops)


def _warped_copies(image: Tensor, factors: Sequence[float]) -> Iterator[Tensor]:
    """A square copy for each factor: rescaled by it, rotated by a random angle and slightly stretched."""
    height, width = image.shape[2:]
    enlarged = enlarge(image, 3, "lanczos")  # sampling the larger image adds almost no blur
    for factor in factors:
        angle, stretch = (torch.rand(2) * torch.tensor([math.pi / 2, 2 * MAX_LOG_STRETCH])).tolist()
        side = round(math.sqrt(height * width) * factor)
        aspect = math.exp(stretch - MAX_LOG_STRETCH)
        cos, sin = math.cos(angle), math.sin(angle)
        affine = torch.tensor([[cos, -sin, 0], [sin, cos, 0]])
        affine *= side / factor * torch.tensor([[aspect / width], [1 / aspect / height]])
        grid = F.affine_grid(affine[None].to(image.device), [1, 3, side, side], align_corners=False)
        yield quantize(F.grid_sample(enlarged, grid, "bicubic", "reflection", align_corners=False))


def _random_mask(crops: Tensor) -> Tensor:
    """A mask in [0, 1] for each crop. It holds random smooth shapes whose edges are 1 to 2 pixels wide."""
    noise = torch.randn(len(crops), 1, MASK_NOISE_SIDE, MASK_NOISE_SIDE, device=crops.device)
    field = F.interpolate(noise, crops.shape[2:], mode="bicubic", align_corners=True)
    # An edge runs where the field crosses zero, so value over slope is about the distance to it in pixels.
    slope = torch.hypot(*torch.gradient(field, dim=(2, 3)))
    distance_to_edge = field / (slope + 1e-6)
    edge_width = 1 + torch.rand_like(noise[..., :1, :1])
    return (distance_to_edge / edge_width + 0.5).clamp(0, 1)
