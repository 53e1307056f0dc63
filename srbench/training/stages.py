"""What one step of each training stage does. Every supervised method shares these losses."""

from typing import Any, Protocol

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.optim import Optimizer

from srbench.hookspecs import Adversary
from srbench.toolkit.luma import to_luma
from srbench.toolkit.vgg import Vgg
from srbench.training.crops import CropSampler, make_pair, most_detailed
from srbench.training.settings import StageSettings
from srbench.training.soap import Soap
from srbench.training.steps import GraphedStep, Losses, adam, autocast, descend, set_rate, warm_then_decay

PERCEPTUAL_WEIGHT = 0.006
ADVERSARIAL_WEIGHT = 1e-3
PENALTY_WEIGHT = 10


class Stage(Protocol):
    description: dict[str, str]
    """What the card says of it."""
    state: dict[str, Any]
    """The optimisers and modules that a checkpoint holds beside the network."""

    def step(self, index: int, progress: float) -> Losses: ...


class PixelStage:
    WARM_UP_STEPS = 50
    DECAY = 0.8
    # From here on batch norm uses its running statistics, so the network settles as it will be run.
    FREEZE_NORMS_AT = 0.6

    def __init__(
        self, network: nn.Module, crops: CropSampler, scale: int, settings: StageSettings, *, luma_only: bool
    ) -> None:
        self.network, self.crops, self.scale, self.settings = network, crops, scale, settings
        self.luma_only = luma_only
        self.description = {
            "loss": "MSE on luma" if luma_only else "L1",
            "optimizer": "SOAP for convolution weights, Adam for the rest",
        }
        trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
        weights = [parameter for parameter in trained if parameter.ndim == 4]
        others = [parameter for parameter in trained if parameter.ndim != 4]
        self.soap = Soap(weights)
        self.state: dict[str, Optimizer] = {"soap": self.soap}
        if others:
            self.state["adam"] = adam(others, betas=(0.9, 0.99))
        self.updates = {training: GraphedStep(self._update) for training in (True, False)}

    def step(self, index: int, progress: float) -> Losses:
        share = min((index + 1) / self.WARM_UP_STEPS, 1, (1 - progress) / self.DECAY)
        for optimizer in self.state.values():
            set_rate(optimizer, self.settings.rate * share)
        self.network.train(progress < self.FREEZE_NORMS_AT)
        crops = most_detailed(self.crops.draw(2 * self.settings.batch), self.settings.batch)
        losses = self.updates[self.network.training](*make_pair(crops, self.scale))
        self.soap.refresh_bases(index)
        return losses

    def _update(self, lr: Tensor, hr: Tensor) -> Losses:
        with autocast(lr.device):
            sr = self.network(to_luma(lr) if self.luma_only else lr).float()
        losses = {"mse": F.mse_loss(sr, to_luma(hr))} if self.luma_only else {"l1": F.l1_loss(sr, hr)}
        return descend(losses, *self.state.values())


class AdversarialStage:
    def __init__(
        self,
        network: nn.Module,
        crops: CropSampler,
        scale: int,
        settings: StageSettings,
        adversary: Adversary,
        vgg: Vgg,
    ) -> None:
        self.network, self.crops, self.scale, self.settings = network, crops, scale, settings
        self.discriminator, self.extra_losses, self.vgg = adversary.discriminator, adversary.extra_losses, vgg
        self.wasserstein = adversary.wasserstein
        game = f"Wasserstein, penalty {PENALTY_WEIGHT}" if self.wasserstein else "non-saturating log loss"
        terms = ["MSE", f"{PERCEPTUAL_WEIGHT} VGG16 pool5", f"{ADVERSARIAL_WEIGHT} {game}"]
        self.description = {"loss": " + ".join([*terms, *self.extra_losses]), "optimizer": "Adam"}
        self.generator_adam = adam(network.parameters())
        self.discriminator_adam = adam(self.discriminator.parameters())
        self.state = {
            "discriminator": self.discriminator,
            "generator_adam": self.generator_adam,
            "discriminator_adam": self.discriminator_adam,
        }
        self.update = GraphedStep(self._update)

    def step(self, index: int, progress: float) -> Losses:
        # The decay settles the generator, so that the last step is as good a place to stop as any.
        set_rate(self.generator_adam, self.settings.rate * warm_then_decay(progress, 0.02, 0.3))
        set_rate(self.discriminator_adam, self.settings.rate)
        self.network.eval()  # batch norm keeps the pixel stage's statistics
        return self.update(*make_pair(self.crops.draw(self.settings.batch), self.scale))

    def _update(self, lr: Tensor, hr: Tensor) -> Losses:
        with autocast(lr.device):
            sr = self.network(lr).float()
            features, target = (self.vgg(images, ["pool5"])["pool5"].float() for images in (sr, hr))
            verdict = self.discriminator(sr).float()
        losses = {
            "mse": F.mse_loss(sr, hr),
            "perceptual": PERCEPTUAL_WEIGHT * F.mse_loss(features, target),
            "adversarial": ADVERSARIAL_WEIGHT * self._cost(-verdict),
            **{name: loss(sr, hr) for name, loss in self.extra_losses.items()},
        }
        losses = descend(losses, self.generator_adam)
        with autocast(lr.device):
            real, fake = (self.discriminator(images).float() for images in (hr, sr.detach()))
        mistakes = {"discriminator": self._cost(-real) + self._cost(fake)}
        if self.wasserstein:
            mistakes["penalty"] = PENALTY_WEIGHT * gradient_penalty(self.discriminator, hr, sr.detach())
        return losses | descend(mistakes, self.discriminator_adam)

    def _cost(self, wrongness: Tensor) -> Tensor:
        return (wrongness if self.wasserstein else F.softplus(wrongness)).mean()


def gradient_penalty(critic: nn.Module, real: Tensor, fake: Tensor) -> Tensor:
    """How far the critic's slope is from 1, at a random point between each pair (Gulrajani et al., 2017)."""
    between = torch.lerp(real, fake, torch.rand_like(real[:, :1, :1, :1])).requires_grad_()
    (slope,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
    return (torch.linalg.vector_norm(slope, dim=(1, 2, 3)) - 1).square().mean()
