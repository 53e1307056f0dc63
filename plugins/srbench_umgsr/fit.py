"""Fits a fresh network to one image."""

import math
from dataclasses import dataclass
from functools import partial

import torch.nn.functional as F
from torch import Tensor

from srbench import Degrade, ReportStep
from srbench.toolkit import Vgg, place
from srbench_common import (
    GraphedStep,
    InputCrops,
    Losses,
    adam,
    autocast,
    descend,
    fit_steps,
    make_pair,
    warm_then_decay,
)
from srbench_umgsr.losses import vgg_losses
from srbench_umgsr.network import Network
from srbench_umgsr.recipes import Recipe

WARM_UP = 0.1


@dataclass(frozen=True)
class Fitter:
    scale: int
    two_step: bool
    recipe: Recipe
    vgg: Vgg | None
    degrade: Degrade | None = None

    def new_network(self) -> Network:
        return Network(self.scale, two_step=self.two_step, bicubic_skip=self.recipe.bicubic_skip)

    def losses(self, sr: Tensor, hr: Tensor, vgg: Vgg | None) -> Losses:
        recipe = self.recipe
        mse = 4 * F.mse_loss(sr, hr)  # on the network's [-1, 1] scale, which the paper's weights assume
        losses = {"mse": recipe.mse_weight * mse} if recipe.mse_weight else {}
        return losses | (vgg_losses(sr, hr, vgg, recipe) if vgg else {})

    def __call__(self, image: Tensor, report: ReportStep) -> Network:
        recipe = self.recipe
        network = self.new_network()
        optimizer = adam(place(network, image.device).parameters(), recipe.betas)

        def update(vgg: Vgg | None, lr: Tensor, hr: Tensor) -> Losses:
            with autocast(image.device):
                losses = self.losses(network(lr), hr, vgg)
            return descend(losses, optimizer)

        with_vgg, without_vgg = GraphedStep(partial(update, self.vgg)), GraphedStep(partial(update, None))
        crops, steps = InputCrops([image], self.scale, recipe), recipe.steps_for(*image.shape[2:])
        fit_steps(
            optimizer,
            (rate_at(index, steps, recipe) for index in range(steps)),
            [with_vgg, *[without_vgg] * (recipe.vgg_every - 1)],
            lambda: make_pair(crops.draw(), self.scale, self.degrade),
            report,
        )
        return network


def rate_at(index: int, steps: int, recipe: Recipe) -> float:
    if recipe.schedule == "halving":  # each time the remaining steps have halved
        return recipe.rate / 2 ** math.floor(math.log2(steps / (steps - index)))
    return recipe.rate * warm_then_decay((index + 0.5) / steps, WARM_UP, 1 - WARM_UP)
