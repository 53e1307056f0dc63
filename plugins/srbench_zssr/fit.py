"""Fits a new ZSSR network to one image."""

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

WARM_UP_SHARE = 0.05
# The plateau schedule measures the error every CHECK_EVERY steps, and fits a line to the latest few values.
CHECK_EVERY = 50
CHECKS_IN_TREND = 5
RATE_CUTS = 3


@dataclass(frozen=True)
class Fitter:
    """Call it with an LR image to get a network that is fitted to that image."""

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

        images = [image]
        steps = recipe.steps_for(*image.shape[2:])
        for stage in range(recipe.stages):
            factor = network.pass_scale ** ((stage + 1) / recipe.stages)
            crops = InputCrops(images, network.pass_scale, recipe)
            if recipe.schedule == "plateau":
                error = partial(self._reconstruction_error, network, image, factor)
                rates = until_plateau(recipe.rate, steps, error)
            else:
                rates = linear_rates(recipe.rate, steps)
            draw_pair = partial(self._draw_pair, crops, factor)
            fit_steps(optimizer, rates, [GraphedStep(update)], draw_pair, report, steps_done=stage * steps)
            if stage + 1 < recipe.stages:
                with torch.no_grad():
                    images.append(network.upscale(image, factor))
        return network

    def _draw_pair(self, crops: InputCrops, factor: float) -> tuple[Tensor, Tensor]:
        return self._make_pair(crops.draw(), factor)

    def _make_pair(self, crops: Tensor, factor: float) -> tuple[Tensor, Tensor]:
        """The refiner's input and target for uint8 crops. The input is their LR, enlarged again."""
        hr = crops / 255
        height, width = crops.shape[2:]
        if self.degrade:
            lr = self.degrade(crops) / 255
        else:
            lr = resize(hr, (round(height / factor), round(width / factor)))
        if self.recipe.noise:
            lr = lr + self.recipe.noise / 255 * torch.randn_like(lr)
        return resize(lr, (height, width)).contiguous(memory_format=torch.channels_last), hr

    @torch.no_grad()
    def _reconstruction_error(self, network: Zssr, image: Tensor, factor: float) -> float:
        """The MSE with which the network rebuilds the input from the input's own downscale."""
        height = image.shape[2] - image.shape[2] % self.scale
        width = image.shape[3] - image.shape[3] % self.scale
        blurred, hr = self._make_pair(quantize(image[..., :height, :width]), factor)
        return float(F.mse_loss(network.refiner(blurred), hr))


def linear_rates(peak: float, steps: int) -> Iterator[float]:
    """Yields a learning rate for each step: a short warm-up, then a linear decay to zero."""
    for index in range(steps):
        yield peak * warm_then_decay((index + 0.5) / steps, WARM_UP_SHARE, 1)


def until_plateau(rate: float, steps: int, error: Callable[[], float]) -> Iterator[float]:
    """Yields a learning rate for each of at most `steps` steps.

    The rate is divided by ten whenever `error()` has stopped falling. The third time, the schedule ends.
    """
    errors: list[float] = []
    cuts = 0
    for step in range(1, steps + 1):
        yield rate / 10**cuts
        if step % CHECK_EVERY != 0:
            continue
        errors.append(error())
        if len(errors) >= CHECKS_IN_TREND and not _is_falling(errors[-CHECKS_IN_TREND:]):
            cuts += 1
            errors.clear()
        if cuts == RATE_CUTS:
            return


def _is_falling(errors: list[float]) -> bool:
    """Whether a line through the errors falls by more for each check than they scatter around it."""
    slope, _ = linear_regression(range(len(errors)), errors)
    scatter = stdev(error - slope * index for index, error in enumerate(errors))
    return -slope > scatter
