"""Runs a supervised method through its stages, with validation and checkpoints."""

import hashlib
import logging
import time
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from srbench.devices import choose_device, device_name, isolated, place, reseed
from srbench.errors import InputError
from srbench.files import sha256
from srbench.hookspecs import Setup
from srbench.images.tensors import to_levels
from srbench.progress import track
from srbench.registry import installed
from srbench.specs import parse_spec
from srbench.toolkit.luma import OnLuma
from srbench.toolkit.vgg import load_vgg
from srbench.toolkit.weights import Card, load_weights
from srbench.training.crops import CropSampler
from srbench.training.data import load_training_data
from srbench.training.folder import WEIGHTS, Position, TrainingFolder
from srbench.training.settings import StageSettings, TrainSettings, plan_stages
from srbench.training.stages import AdversarialStage, PixelStage, Stage
from srbench.training.steps import Losses, fit_precision
from srbench.training.validation import Validator

log = logging.getLogger(__name__)

CHECKPOINT_EVERY_S = 30.0
LOG_EVERY = 20
VALIDATIONS_PER_STAGE = 10
SMALLEST_VGG_CROP = 32


def train(settings: TrainSettings) -> Path:
    """Trains, or continues a training that was stopped, and returns the weights file."""
    device = choose_device(settings.device)
    with isolated(device, settings.seed):
        torch.backends.cudnn.benchmark = True  # shapes never change
        Trainer(settings, device).run()
    return settings.out / WEIGHTS


class Trainer:
    def __init__(self, settings: TrainSettings, device: torch.device) -> None:
        self.settings, self.device = settings, device
        methods = installed().methods
        spec = parse_spec(settings.method, methods)
        if spec.method.trainee is None:
            supervised = ", ".join(name for name, method in methods.items() if method.trainee)
            raise InputError(f"{spec.method.name} has no weights to train. Choose from: {supervised}.")
        spec.require_scale(settings.scale)
        self.trainee = spec.method.trainee(spec.options, Setup(settings.scale, device))
        self.network = place(self.trainee.rewrite or self.trainee.network, device)
        self.in_colour = OnLuma(self.network, settings.scale) if self.trainee.luma_only else self.network
        self.stages = plan_stages(settings, adversarial=self.trainee.adversary is not None)
        self._check_stages()
        self.purpose: dict[str, Any] = {
            "method": spec.method.name,
            "scale": settings.scale,
            "architecture": dict(self.trainee.architecture),
        }
        self.position = Position()
        if settings.init:
            # From any method with this network: adversarial ones start from a shared pixel stage.
            purpose: dict[str, Any] = {**self.purpose, "method": None}
            card = load_weights(settings.init, self.trainee.network, **purpose)
            self.position.finished_stages = card.stages
        self.data = load_training_data(settings, max(stage.crop for stage in self.stages) * settings.scale)
        self.validate = Validator(self.data.validation, settings.scale, device)
        identity = {
            "method": spec.text,
            "scale": settings.scale,
            "stages": [asdict(stage) for stage in self.stages],
            "data": self.data.description,
            "starting weights": settings.init and sha256(settings.init),
            "seed": settings.seed,
            "device type": device.type,
        }
        self.folder = TrainingFolder(settings.out, identity)

    def _check_stages(self) -> None:
        if not self.stages:
            raise InputError("No stage has any steps. Give --steps a number above 0.")
        last = self.stages[-1]
        if last.name == "adversarial" and last.crop * self.settings.scale < SMALLEST_VGG_CROP:
            least = -(-SMALLEST_VGG_CROP // self.settings.scale)
            raise InputError(f"VGG needs larger crops. Give --adversarial-crop at least {least}.")

    def run(self) -> None:
        if self.folder.finished:
            log.info("This training is already finished.")
            return
        states: dict[str, Any] = {}
        if checkpoint := self.folder.read_checkpoint():
            self.position, states = checkpoint
            self.trainee.network.load_state_dict(states.pop("network"))
            log.info("Continuing from the checkpoint in %s.", self.folder.path)
        for settings in self.stages[self.position.stage :]:
            stage = self._build(settings)
            for name in list(states):
                _restore(stage.state[name], states.pop(name))
            self._spend_budget(stage, settings)
            self._close(stage, settings)
        self.folder.finish(self.position, self.trainee.network, self._card())

    def _build(self, settings: StageSettings) -> Stage:
        scale, adversary = self.settings.scale, self.trainee.adversary
        crops = CropSampler(
            [to_levels(image, self.device) for image in self.data.training], settings.crop * scale
        )
        if settings.name == "pixel" or adversary is None:
            return PixelStage(self.network, crops, scale, settings, luma_only=self.trainee.luma_only)
        place(adversary.discriminator, self.device)
        return AdversarialStage(self.network, crops, scale, settings, adversary, load_vgg(16, self.device))

    def _spend_budget(self, stage: Stage, settings: StageSettings) -> None:
        position = self.position
        # A checkpoint that names no precision is from a release whose CPU steps were all fp32.
        earlier = position.precisions or ["fp32"] * (position.step > 0 and self.device.type == "cpu")
        position.precisions = list(dict.fromkeys([*earlier, fit_precision(self.device)]))
        progress = settings.progress(position.step, position.seconds)
        saved_at = time.monotonic()
        began = saved_at - position.seconds
        recent: list[Losses] = []
        validation = ""
        with track(f"{settings.name} stage", start=progress) as show:
            while progress < 1:
                # Seeded by position, so a resumed training draws the crops that it would have drawn.
                reseed(self.device, _step_seed(self.settings.seed, settings.name, position.step))
                recent.append(stage.step(position.step, progress))
                position.step += 1
                position.seconds = time.monotonic() - began
                before, progress = progress, settings.progress(position.step, position.seconds)
                if position.step % LOG_EVERY == 0 or progress >= 1:
                    self._record(settings, _mean_losses(recent, position.step))
                    recent.clear()
                if progress < 1 and int(progress * VALIDATIONS_PER_STAGE) > int(
                    before * VALIDATIONS_PER_STAGE
                ):
                    psnr = self.validate(self.in_colour, ["psnr"])["psnr"]
                    self._record(settings, {"validation psnr": psnr})
                    validation = f", validation {psnr:.2f} dB"
                if not recent and time.monotonic() - saved_at > CHECKPOINT_EVERY_S:
                    self.folder.write_checkpoint(position, {"network": self.trainee.network, **stage.state})
                    saved_at = time.monotonic()
                show(progress, f"step {position.step}{validation}")

    def _close(self, stage: Stage, settings: StageSettings) -> None:
        position = self.position
        scores = self.validate(self.in_colour, ["psnr", "ssim", "lpips"])
        log.info("Validation: PSNR %.3f dB, SSIM %.4f, LPIPS %.4f", *scores.values())
        self._record(settings, {"validation psnr": scores["psnr"]})
        position.finished_stages.append(
            {
                "name": settings.name,
                "command": self.settings.command(),
                "data": self.data.description,
                "steps": position.step,
                "batch": settings.batch,
                "lr_crop": settings.crop,
                "rate": settings.rate,
                **stage.description,
                "seconds": round(position.seconds),
                "hardware": device_name(self.device),
                "precision": " and ".join(position.precisions),
                "versions": {name: version(name) for name in ("srbench-harness", "torch")},
                "validation": scores,
            }
        )
        position.stage, position.step, position.seconds = position.stage + 1, 0, 0.0
        position.precisions = []
        if settings.name == "pixel":
            self.folder.write_pixel_weights(self.trainee.network, self._card())
        self.folder.write_checkpoint(position, {"network": self.trainee.network})

    def _record(self, settings: StageSettings, values: dict[str, float]) -> None:
        self.position.curves += [(settings.name, self.position.step, *item) for item in values.items()]

    def _card(self) -> Card:
        return Card(**self.purpose, stages=self.position.finished_stages)


def _step_seed(seed: int, stage: str, step: int) -> int:
    return int.from_bytes(hashlib.sha256(f"{seed} {stage} {step}".encode()).digest()[:7])


def _mean_losses(recent: list[Losses], step: int) -> dict[str, float]:
    means = {name: torch.stack([losses[name] for losses in recent]).mean() for name in recent[0]}
    if not all(mean.isfinite() for mean in means.values()):
        raise InputError(f"The loss stopped being finite by step {step}. Start again with a lower rate.")
    return {name: float(mean) for name, mean in means.items()}


def _restore(part: Any, state: dict[str, Any]) -> None:
    if not isinstance(part, torch.optim.Optimizer):
        part.load_state_dict(state)
        return
    # The rate is a tensor on the device; the stored one is on the CPU, where a graph would not see it.
    rates = [group["lr"] for group in part.param_groups]
    part.load_state_dict(state)
    for group, rate in zip(part.param_groups, rates, strict=True):
        group["lr"] = rate
