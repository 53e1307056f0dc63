"""Fits a fresh network to one image."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from statistics import linear_regression, stdev

import torch
import torch.nn.functional as F
from torch import Tensor

from srbench import Degrade, ReportStep
from srbench.toolkit import place, quantize, resize
from srbench_common import (
    GraphedStep,
    InputCrops,
    Losses,
    Soap,
    adam,
    autocast,
    descend,
    fit_steps,
    warm_then_decay,
)
from srbench_zssr.network import Zssr
from srbench_zssr.recipes import Recipe

WARM_UP = 0.05
CHECK_EVERY, CHECKS = 50, 5
RATE_CUTS = 3


@dataclass(frozen=True)
class Fitter:
    scale: int
    recipe: Recipe
    degrade: Degrade | None

    def __call__(self, image: Tensor, report: ReportStep) -> Zssr:
        recipe = self.recipe
        network = Zssr(self.scale, recipe)
        parameters = place(network, image.device).parameters()
        optimizer = Soap(parameters) if recipe.optimizer == "soap" else adam(parameters)

        def update(blurred: Tensor, hr: Tensor) -> Losses:
            with autocast(image.device):
                sr = network.refiner(blurred)
            return descend({"l1": F.l1_loss(sr, hr)}, optimizer)

        images, steps = [image], recipe.steps_for(*image.shape[2:])
        for stage in range(recipe.stages):
            factor = network.hop ** ((stage + 1) / recipe.stages)
            crops = InputCrops(images, network.hop, recipe)
            if recipe.schedule == "plateau":
                rates = until_plateau(recipe.rate, steps, partial(self._error, network, image, factor))
            else:
                rates = (recipe.rate * warm_then_decay((i + 0.5) / steps, WARM_UP, 1) for i in range(steps))
            draw = partial(self._draw, crops, factor)
            fit_steps(optimizer, rates, [GraphedStep(update)], draw, report, steps_done=stage * steps)
            if stage + 1 < recipe.stages:
                with torch.no_grad():
                    images.append(network.upscale(image, factor))
        return network

    def _draw(self, crops: InputCrops, factor: float) -> tuple[Tensor, Tensor]:
        return self._pair(crops.draw(), factor)

    def _pair(self, levels: Tensor, factor: float) -> tuple[Tensor, Tensor]:
        """The crops, shrunk and enlarged again, and the crops as they are."""
        hr, (height, width) = levels / 255, levels.shape[2:]
        if self.degrade:
            lr = self.degrade(levels) / 255
        else:
            lr = resize(hr, (round(height / factor), round(width / factor)))
        if self.recipe.noise:
            lr = lr + self.recipe.noise / 255 * torch.randn_like(lr)
        return resize(lr, (height, width)).contiguous(memory_format=torch.channels_last), hr

    @torch.no_grad()
    def _error(self, network: Zssr, image: Tensor, factor: float) -> float:
        """How well the input is rebuilt from its own downscale."""
        height, width = (side - side % self.scale for side in image.shape[2:])
        blurred, hr = self._pair(quantize(image[..., :height, :width]), factor)
        return float(F.mse_loss(network.refiner(blurred), hr))


def until_plateau(rate: float, steps: int, error: Callable[[], float]) -> Iterator[float]:
    """Cuts the rate tenfold whenever the error's trend is lost in its scatter. The third cut ends it."""
    errors: list[float] = []
    cuts = 0
    for step in range(1, steps + 1):
        yield rate / 10**cuts
        if step % CHECK_EVERY == 0:
            errors = [*errors[1 - CHECKS :], error()]
            if len(errors) == CHECKS and not _is_falling(errors):
                cuts, errors = cuts + 1, []
            if cuts == RATE_CUTS:
                return


def _is_falling(errors: list[float]) -> bool:
    slope, _ = linear_regression(range(len(errors)), errors)
    return -slope > stdev(error - slope * index for index, error in enumerate(errors))
