"""Fits a new UMGSR network to one image."""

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

WARM_UP_SHARE = 0.1


@dataclass(frozen=True)
class Fitter:
    """Call it with an LR image to get a network that is fitted to that image."""

    scale: int
    two_step: bool
    recipe: Recipe
    vgg: Vgg | None
    degrade: Degrade | None = None

    def new_network(self) -> Network:
        return Network(self.scale, two_step=self.two_step, bicubic_skip=self.recipe.bicubic_skip)

    def losses(self, sr: Tensor, hr: Tensor, vgg: Vgg | None) -> Losses:
        """The weighted terms of the loss. Without `vgg`, the terms that need it are left out."""
        losses = {}
        if self.recipe.mse_weight:
            # The paper's loss weights assume values in [-1, 1], where the MSE is four times as large.
            mse = 4 * F.mse_loss(sr, hr)
            losses["mse"] = self.recipe.mse_weight * mse
        if vgg is not None:
            losses.update(vgg_losses(sr, hr, vgg, self.recipe))
        return losses

    def __call__(self, image: Tensor, report: ReportStep) -> Network:
        recipe = self.recipe
        network = self.new_network()
        optimizer = adam(place(network, image.device).parameters(), recipe.betas)

        def update(vgg: Vgg | None, lr: Tensor, hr: Tensor) -> Losses:
            with autocast(image.device):
                losses = self.losses(network(lr), hr, vgg)
            return descend(losses, optimizer)

        with_vgg = GraphedStep(partial(update, self.vgg))
        without_vgg = GraphedStep(partial(update, None))
        crops = InputCrops([image], self.scale, recipe)
        steps = recipe.steps_for(*image.shape[2:])
        fit_steps(
            optimizer,
            rates=(rate_at(index, steps, recipe) for index in range(steps)),
            updates=[with_vgg if index == 0 else without_vgg for index in range(recipe.vgg_every)],
            draw_pair=lambda: make_pair(crops.draw(), self.scale, self.degrade),
            report=report,
        )
        return network


def rate_at(index: int, steps: int, recipe: Recipe) -> float:
    """The learning rate for step `index` of `steps`."""
    if recipe.schedule == "halving":
        # The rate is halved each time that the number of remaining steps has halved.
        halvings = math.floor(math.log2(steps / (steps - index)))
        return recipe.rate / 2**halvings
    return recipe.rate * warm_then_decay((index + 0.5) / steps, WARM_UP_SHARE, 1 - WARM_UP_SHARE)
