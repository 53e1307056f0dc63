"""What one step of each training stage does. Every supervised method is trained with these losses."""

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
    """The stage's loss and optimiser in words, for the card."""
    state: dict[str, Any]
    """The optimisers and modules that a checkpoint holds in addition to the network."""

    def step(self, index: int, progress: float) -> Losses:
        """Takes one step. `progress` is the share of the stage's budget that is spent."""


class PixelStage:
    """Minimises the difference between the output's pixels and the target's."""

    WARM_UP_STEPS = 50
    DECAY_SHARE = 0.8
    # From this progress on, batch norm uses its running statistics, as it will when the network is scored.
    FREEZE_NORMS_AT = 0.6

    def __init__(
        self, network: nn.Module, crops: CropSampler, scale: int, settings: StageSettings, *, luma_only: bool
    ) -> None:
        self.network = network
        self.crops = crops
        self.scale = scale
        self.settings = settings
        self.luma_only = luma_only
        self.description = {
            "loss": "MSE on luma" if luma_only else "L1",
            "optimizer": "SOAP for convolution weights, Adam for the rest",
        }
        trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
        conv_weights = [parameter for parameter in trained if parameter.ndim == 4]
        others = [parameter for parameter in trained if parameter.ndim != 4]
        self.soap = Soap(conv_weights)
        self.state: dict[str, Optimizer] = {"soap": self.soap}
        if others:
            self.state["adam"] = adam(others, betas=(0.9, 0.99))
        # Batch norm runs other kernels once it is frozen, so each mode needs a graph of its own.
        self.updates = {training: GraphedStep(self._update) for training in (True, False)}

    def step(self, index: int, progress: float) -> Losses:
        share_of_peak = min((index + 1) / self.WARM_UP_STEPS, 1, (1 - progress) / self.DECAY_SHARE)
        for optimizer in self.state.values():
            set_rate(optimizer, self.settings.rate * share_of_peak)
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
    """Trains the network, as a GAN's generator, in turn with a discriminator."""

    WARM_UP_SHARE = 0.02
    DECAY_SHARE = 0.3

    def __init__(
        self,
        network: nn.Module,
        crops: CropSampler,
        scale: int,
        settings: StageSettings,
        adversary: Adversary,
        vgg: Vgg,
    ) -> None:
        self.network = network
        self.crops = crops
        self.scale = scale
        self.settings = settings
        self.vgg = vgg
        self.discriminator = adversary.discriminator
        self.extra_losses = adversary.extra_losses
        self.wasserstein = adversary.wasserstein
        gan_loss = f"Wasserstein, penalty {PENALTY_WEIGHT}" if self.wasserstein else "non-saturating log loss"
        terms = ["MSE", f"{PERCEPTUAL_WEIGHT} VGG16 pool5", f"{ADVERSARIAL_WEIGHT} {gan_loss}"]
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
        # The decay lets the generator settle, so its last weights serve as well as any earlier ones.
        share_of_peak = warm_then_decay(progress, self.WARM_UP_SHARE, self.DECAY_SHARE)
        set_rate(self.generator_adam, self.settings.rate * share_of_peak)
        set_rate(self.discriminator_adam, self.settings.rate)
        self.network.eval()  # batch norm keeps the pixel stage's statistics
        return self.update(*make_pair(self.crops.draw(self.settings.batch), self.scale))

    def _update(self, lr: Tensor, hr: Tensor) -> Losses:
        sr, generator_losses = self._update_generator(lr, hr)
        return generator_losses | self._update_discriminator(sr.detach(), hr)

    def _update_generator(self, lr: Tensor, hr: Tensor) -> tuple[Tensor, Losses]:
        with autocast(lr.device):
            sr = self.network(lr).float()
            sr_features = self.vgg(sr, ["pool5"])["pool5"].float()
            hr_features = self.vgg(hr, ["pool5"])["pool5"].float()
            sr_logits = self.discriminator(sr).float()
        losses = {
            "mse": F.mse_loss(sr, hr),
            "perceptual": PERCEPTUAL_WEIGHT * F.mse_loss(sr_features, hr_features),
            "adversarial": ADVERSARIAL_WEIGHT * self._gan_loss(sr_logits, as_real=True),
        }
        for name, extra_loss in self.extra_losses.items():
            losses[name] = extra_loss(sr, hr)
        return sr, descend(losses, self.generator_adam)

    def _update_discriminator(self, sr: Tensor, hr: Tensor) -> Losses:
        with autocast(hr.device):
            hr_logits = self.discriminator(hr).float()
            sr_logits = self.discriminator(sr).float()
        on_real = self._gan_loss(hr_logits, as_real=True)
        on_fake = self._gan_loss(sr_logits, as_real=False)
        losses = {"discriminator": on_real + on_fake}
        if self.wasserstein:
            losses["penalty"] = PENALTY_WEIGHT * gradient_penalty(self.discriminator, hr, sr)
        return descend(losses, self.discriminator_adam)

    def _gan_loss(self, logits: Tensor, *, as_real: bool) -> Tensor:
        """A loss that is low when the discriminator takes the images for real, or else for fake."""
        errors = -logits if as_real else logits
        if self.wasserstein:
            return errors.mean()
        return F.softplus(errors).mean()


def gradient_penalty(critic: nn.Module, real: Tensor, fake: Tensor) -> Tensor:
    """The squared distance from 1 of the norm of the critic's gradient (Gulrajani et al., 2017).

    The gradient is taken at a random point between each real image and its fake.
    """
    between = torch.lerp(real, fake, torch.rand_like(real[:, :1, :1, :1])).requires_grad_()
    (gradient,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
    return (torch.linalg.vector_norm(gradient, dim=(1, 2, 3)) - 1).square().mean()
