"""Runs a supervised method through its stages, with validation and checkpoints."""

import hashlib
import logging
import math
import time
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from srbench.devices import choose_device, device_name, isolated, place, reseed
from srbench.errors import InputError
from srbench.files import sha256
from srbench.hookspecs import Setup, Trainee
from srbench.images.tensors import to_levels
from srbench.progress import track
from srbench.registry import installed
from srbench.specs import MethodSpec, parse_spec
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
# The adversarial stage reads VGG's features after five poolings.
SMALLEST_VGG_CROP = 32


def train(settings: TrainSettings) -> Path:
    """Trains, or continues a training that was stopped, and returns the weights file."""
    device = choose_device(settings.device)
    with isolated(device, settings.seed):
        torch.backends.cudnn.benchmark = True  # pays off, since the shapes never change
        Trainer(settings, device).run()
    return settings.out / WEIGHTS


class Trainer:
    """One training. Creating it checks the settings and reads the data, and `run` does the work."""

    def __init__(self, settings: TrainSettings, device: torch.device) -> None:
        self.settings = settings
        self.device = device
        spec = parse_spec(settings.method, installed().methods)
        self.method_name = spec.method.name
        self.trainee = _build_trainee(spec, Setup(settings.scale, device))
        self.network = place(self.trainee.rewrite or self.trainee.network, device)
        self.rgb_network = OnLuma(self.network, settings.scale) if self.trainee.luma_only else self.network
        self.stages = plan_stages(settings, adversarial=self.trainee.adversary is not None)
        _check_stages(self.stages, settings.scale)
        self.position = Position()
        if settings.init:
            self._start_from(settings.init)
        largest_hr_crop = max(stage.crop for stage in self.stages) * settings.scale
        self.data = load_training_data(settings, largest_hr_crop)
        self.validate = Validator(self.data.validation, settings.scale, device)
        identity = {
            "method": spec.text,
            "scale": settings.scale,
            "stages": [asdict(stage) for stage in self.stages],
            "data": self.data.description,
            "starting weights": sha256(settings.init) if settings.init else None,
            "seed": settings.seed,
            "device type": device.type,
        }
        self.folder = TrainingFolder(settings.out, identity)

    def _start_from(self, weights: Path) -> None:
        # Any method with the same network will do, so that several GANs can share one pixel stage.
        card = load_weights(
            weights,
            self.trainee.network,
            method=None,
            scale=self.settings.scale,
            architecture=self.trainee.architecture,
        )
        self.position.finished_stages = card.stages

    def run(self) -> None:
        if self.folder.finished:
            log.info("This training is already finished.")
            return
        saved_states: dict[str, Any] = {}
        if checkpoint := self.folder.read_checkpoint():
            self.position, saved_states = checkpoint
            self.trainee.network.load_state_dict(saved_states.pop("network"))
            log.info("Continuing from the checkpoint in %s.", self.folder.path)
        for settings in self.stages[self.position.stage :]:
            stage = self._build_stage(settings)
            for name, state in saved_states.items():
                _restore(stage.state[name], state)
            saved_states = {}  # they belong only to the stage that was interrupted
            self._run_stage(stage, settings)
            self._finish_stage(stage, settings)
        self.folder.finish(self.position, self.trainee.network, self._card())

    def _build_stage(self, settings: StageSettings) -> Stage:
        scale = self.settings.scale
        adversary = self.trainee.adversary
        crops = CropSampler(
            [to_levels(image, self.device) for image in self.data.training], settings.crop * scale
        )
        if settings.name == "pixel" or adversary is None:
            return PixelStage(self.network, crops, scale, settings, luma_only=self.trainee.luma_only)
        place(adversary.discriminator, self.device)
        return AdversarialStage(self.network, crops, scale, settings, adversary, load_vgg(16, self.device))

    def _run_stage(self, stage: Stage, settings: StageSettings) -> None:
        """Takes steps until the stage's budget is spent."""
        position = self.position
        self._note_precision()
        progress = settings.progress(position.step, position.seconds)
        saved_at = time.monotonic()
        started_at = saved_at - position.seconds
        unlogged_losses: list[Losses] = []
        validation_text = ""
        with track(f"{settings.name} stage", start=progress) as show_progress:
            while progress < 1:
                # Each step has its own seed, so a resumed training draws the crops of an undisturbed one.
                reseed(self.device, _step_seed(self.settings.seed, settings.name, position.step))
                unlogged_losses.append(stage.step(position.step, progress))
                position.step += 1
                position.seconds = time.monotonic() - started_at
                previous_progress = progress
                progress = settings.progress(position.step, position.seconds)
                if position.step % LOG_EVERY == 0 or progress >= 1:
                    self._add_to_curves(settings, _mean_losses(unlogged_losses, position.step))
                    unlogged_losses.clear()
                if _validation_is_due(previous_progress, progress):
                    psnr = self.validate(self.rgb_network, ["psnr"])["psnr"]
                    self._add_to_curves(settings, {"validation psnr": psnr})
                    validation_text = f", validation {psnr:.2f} dB"
                # A checkpoint does not hold unlogged losses, so it waits until there are none.
                if not unlogged_losses and time.monotonic() - saved_at > CHECKPOINT_EVERY_S:
                    self.folder.write_checkpoint(position, {"network": self.trainee.network, **stage.state})
                    saved_at = time.monotonic()
                show_progress(progress, f"step {position.step}{validation_text}")

    def _note_precision(self) -> None:
        precisions = self.position.precisions
        if not precisions and self.position.step > 0 and self.device.type == "cpu":
            # The checkpoint is from a release that recorded no precision, and always used fp32 on a CPU.
            precisions.append("fp32")
        current = fit_precision(self.device)
        if current not in precisions:
            precisions.append(current)

    def _finish_stage(self, stage: Stage, settings: StageSettings) -> None:
        """Validates the result, adds the stage to the card, and saves a checkpoint for the next stage."""
        position = self.position
        scores = self.validate(self.rgb_network, ["psnr", "ssim", "lpips"])
        log.info("Validation: PSNR %.3f dB, SSIM %.4f, LPIPS %.4f", *scores.values())
        self._add_to_curves(settings, {"validation psnr": scores["psnr"]})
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
        position.stage += 1
        position.step = 0
        position.seconds = 0.0
        position.precisions = []
        if settings.name == "pixel":
            self.folder.write_pixel_weights(self.trainee.network, self._card())
        self.folder.write_checkpoint(position, {"network": self.trainee.network})

    def _add_to_curves(self, settings: StageSettings, values: dict[str, float]) -> None:
        for series, value in values.items():
            self.position.curves.append((settings.name, self.position.step, series, value))

    def _card(self) -> Card:
        return Card(
            method=self.method_name,
            scale=self.settings.scale,
            architecture=dict(self.trainee.architecture),
            stages=self.position.finished_stages,
        )


def _build_trainee(spec: MethodSpec, setup: Setup) -> Trainee:
    if spec.method.trainee is None:
        supervised = ", ".join(method.name for method in installed().methods.everything() if method.trainee)
        raise InputError(f"{spec.method.name} has no weights to train. Choose from: {supervised}.")
    spec.require_scale(setup.scale)
    return spec.method.trainee(spec.options, setup)


def _check_stages(stages: list[StageSettings], scale: int) -> None:
    if not stages:
        raise InputError("No stage has any steps. Give --steps a number above 0.")
    last = stages[-1]
    if last.name == "adversarial" and last.crop * scale < SMALLEST_VGG_CROP:
        raise InputError(
            f"The adversarial stage's VGG loss needs HR crops of {SMALLEST_VGG_CROP} px or more. "
            f"Give --adversarial-crop at least {math.ceil(SMALLEST_VGG_CROP / scale)}."
        )


def _validation_is_due(previous_progress: float, progress: float) -> bool:
    """Whether this step passed one of the evenly spaced points of a stage. Its end is validated later."""
    if progress >= 1:
        return False
    return int(progress * VALIDATIONS_PER_STAGE) > int(previous_progress * VALIDATIONS_PER_STAGE)


def _step_seed(seed: int, stage: str, step: int) -> int:
    return int.from_bytes(hashlib.sha256(f"{seed} {stage} {step}".encode()).digest()[:7])


def _mean_losses(recent: list[Losses], step: int) -> dict[str, float]:
    means = {}
    for name in recent[0]:
        means[name] = float(torch.stack([losses[name] for losses in recent]).mean())
    if not all(math.isfinite(mean) for mean in means.values()):
        raise InputError(
            f"Training diverged: the loss was infinite or NaN by step {step}. Start again with a lower rate."
        )
    return means


def _restore(part: Any, state: dict[str, Any]) -> None:
    """Loads a saved state into a module or an optimiser."""
    if not isinstance(part, torch.optim.Optimizer):
        part.load_state_dict(state)
        return
    # The optimiser keeps its own rate tensor. The stored one is on the CPU, which a CUDA graph cannot read.
    rates = [group["lr"] for group in part.param_groups]
    part.load_state_dict(state)
    for group, rate in zip(part.param_groups, rates, strict=True):
        group["lr"] = rate
