"""What zero-shot methods share: training crops made from the input alone, and the loop that fits to them."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.optim import Optimizer

from srbench.hookspecs import ReportStep
from srbench.images.resize import enlarge, resize
from srbench.images.tensors import quantize
from srbench.training.crops import CropSampler, most_detailed
from srbench.training.soap import Soap
from srbench.training.steps import GraphedStep, set_rate

CANDIDATES = 3
MASK_CELLS = 8
MOST_STRETCH = 0.25
# The LR area up to which a quick recipe takes its base number of steps.
BASE_AREA = 128 * 128
MAX_STEP_GROWTH = 4


@dataclass(frozen=True, kw_only=True)
class FitRecipe:
    """The part of a recipe that every zero-shot method has."""

    rescales: tuple[float, float, int]
    """The smallest and largest factor by which the input becomes HR, and how many are used."""
    warps: int = 0
    """How many more sizes are used, each turned by any angle and a little stretched."""
    draw_by_area: bool
    crop: int
    batch: int
    collage: bool
    """Whether a crop is recoloured and partly covered with another."""
    steps: int
    steps_grow: bool
    """Whether a large image gets more steps, in proportion to its side."""
    rate: float

    def steps_for(self, height: int, width: int) -> int:
        growth = (height * width / BASE_AREA) ** 0.5 if self.steps_grow else 1
        return round(self.steps * min(max(growth, 1), MAX_STEP_GROWTH))


class OwnCrops:
    """Rescaled crops of some images, to serve as HR. Their side is a multiple of `multiple`."""

    def __init__(self, images: Sequence[Tensor], multiple: int, recipe: FitRecipe) -> None:
        self.recipe = recipe
        rescaled = [
            quantize(resize(image, (round(image.shape[2] * factor), round(image.shape[3] * factor))))
            for image in images
            for factor in torch.linspace(*recipe.rescales).tolist()
        ]
        rescaled += _warped(images[0], torch.linspace(*recipe.rescales[:2], recipe.warps).tolist())
        side = min(recipe.crop, *(min(image.shape[2:]) for image in rescaled))
        self.crops = CropSampler(rescaled, side - side % multiple, by_area=recipe.draw_by_area)

    def draw(self) -> Tensor:
        """A uint8 batch."""
        return self._collage() if self.recipe.collage else self.crops.draw(self.recipe.batch)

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


def _warped(image: Tensor, factors: Sequence[float]) -> Iterator[Tensor]:
    height, width = image.shape[2:]
    fine = enlarge(image, 3, "lanczos") if factors else image  # so that sampling it blurs next to nothing
    for factor in factors:
        angle, stretch = (torch.rand(2) * torch.tensor([math.pi / 2, 2 * MOST_STRETCH])).tolist()
        side, aspect = round(math.sqrt(height * width) * factor), math.exp(stretch - MOST_STRETCH)
        turn = torch.tensor([[math.cos(angle), -math.sin(angle), 0], [math.sin(angle), math.cos(angle), 0]])
        turn *= side / factor * torch.tensor([[aspect / width], [1 / aspect / height]])
        grid = F.affine_grid(turn[None].to(image.device), [1, 3, side, side], align_corners=False)
        yield quantize(F.grid_sample(fine, grid, "bicubic", "reflection", align_corners=False))


def _blobs(like: Tensor) -> Tensor:
    """A mask in [0, 1] of random smooth shapes, whose rims are one to two pixels wide."""
    noise = torch.randn(len(like), 1, MASK_CELLS, MASK_CELLS, device=like.device)
    field = F.interpolate(noise, like.shape[2:], mode="bicubic", align_corners=True)
    distance_to_rim = field / (torch.hypot(*torch.gradient(field, dim=(2, 3))) + 1e-6)
    rim_width = 1 + torch.rand_like(noise[..., :1, :1])
    return (distance_to_rim / rim_width + 0.5).clamp(0, 1)


def fit_steps(
    optimizer: Optimizer,
    rates: Iterable[float],
    updates: Sequence[GraphedStep],
    draw_pair: Callable[[], tuple[Tensor, Tensor]],
    report: ReportStep,
    done: int = 0,
) -> None:
    """Takes a step at each of the rates, with the updates in turn. `done` counts earlier steps."""
    for index, (rate, update) in enumerate(zip(rates, cycle(updates)), start=done):
        set_rate(optimizer, rate)
        report(index + 1, update(*draw_pair()))
        if isinstance(optimizer, Soap):
            optimizer.refresh_bases(index)


def recipe_origin(options: Any) -> str:
    """From options with a `recipe` and `steps`. A label hides them, so the origin must show any change."""
    named = type(options)(recipe=options.recipe)
    if options == named:
        return f"{options.recipe} recipe"
    if options == replace(named, steps=options.steps):
        return f"{options.recipe} recipe, {options.steps} steps"
    return f"{options.recipe} recipe, changed"
