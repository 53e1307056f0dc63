"""Training pairs made from the input alone: a rescaled crop of it is HR, and that crop's downscale is LR."""

import torch
import torch.nn.functional as F
from torch import Tensor

from srbench.toolkit import CropSampler, make_pair, most_detailed, quantize, resize
from srbench_umgsr.recipes import Recipe

CANDIDATES = 3
MASK_CELLS = 8


class PairSource:
    def __init__(self, image: Tensor, scale: int, recipe: Recipe) -> None:
        self.scale, self.recipe = scale, recipe
        height, width = image.shape[2:]
        factors = torch.linspace(*recipe.rescales).tolist()
        rescaled = [quantize(resize(image, (round(height * f), round(width * f)))) for f in factors]
        largest_fit = min(recipe.crop, *rescaled[0].shape[2:])
        self.crops = CropSampler(rescaled, largest_fit - largest_fit % scale, by_area=recipe.draw_by_area)

    def draw(self) -> tuple[Tensor, Tensor]:
        return make_pair(
            self._collage() if self.recipe.collage else self.crops.draw(self.recipe.batch), self.scale
        )

    def _collage(self) -> Tensor:
        """One crop seen through holes in another.

        A small input has so few patches that the network soon knows them by heart. The holes' rims are
        new edges at every step, at every angle and between the image's own colours and textures.
        """
        below, above = self._recoloured(), self._recoloured()
        return quantize(torch.lerp(below, above, _blobs(below))).contiguous(memory_format=torch.channels_last)

    def _recoloured(self) -> Tensor:
        batch = self.recipe.batch
        crops = most_detailed(self.crops.draw(CANDIDATES * batch), batch) / 255
        crops = crops[:, torch.rand(3, device=crops.device).argsort()]
        return torch.where(torch.rand_like(crops[:, :1, :1, :1]) < 0.5, crops, 1 - crops)


def _blobs(like: Tensor) -> Tensor:
    """A mask in [0, 1] of random smooth shapes, whose rims are one to two pixels wide."""
    noise = torch.randn(len(like), 1, MASK_CELLS, MASK_CELLS, device=like.device)
    field = F.interpolate(noise, like.shape[2:], mode="bicubic", align_corners=True)
    distance_to_rim = field / (torch.hypot(*torch.gradient(field, dim=(2, 3))) + 1e-6)
    rim_width = 1 + torch.rand_like(noise[..., :1, :1])
    return (distance_to_rim / rim_width + 0.5).clamp(0, 1)
