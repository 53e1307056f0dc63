"""One method on one image: fit if it is zero-shot, upscale, and check the output."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import torch
from torch import Tensor, nn

from srbench.conventions import Conventions
from srbench.devices import device_name, isolated, place, synchronize
from srbench.engine.checks import Checked
from srbench.engine.request import PRECISIONS, Settings
from srbench.errors import InputError
from srbench.hookspecs import Degrade, Model, Pixels, Setup
from srbench.images.tensors import quantize, to_pixels, to_tensor
from srbench.specs import MethodSpec
from srbench.toolkit.refine import BackProjected, Ensemble, Tiled

CURVE_POINTS = 50
MOST_COMPILATIONS = 1024


@dataclass(frozen=True)
class Output:
    pixels: Pixels
    fit_s: float = 0.0
    forward_s: float = 0.0
    curve: list[tuple[int, str, float]] = field(default_factory=list)
    """A fit's (step, loss term, value)."""
    device: str = ""
    """The hardware that the times are from."""
    reusable: bool = True
    reused: bool = False


@dataclass
class CurveRecorder:
    """Averages a fit's losses over windows of steps. They stay on the device, so no step waits for it."""

    total: int
    on_step: Callable[[int], None]
    window: dict[str, list[Tensor]] = field(default_factory=lambda: defaultdict(list))
    points: list[tuple[int, str, Tensor]] = field(default_factory=list)

    def __call__(self, step: int, losses: Mapping[str, Tensor]) -> None:
        for name, loss in losses.items():
            self.window[name].append(loss.detach())
        if step % max(self.total // CURVE_POINTS, 1) == 0 or step == self.total:
            self.points += [(step, name, torch.stack(values).mean()) for name, values in self.window.items()]
            self.window.clear()
        self.on_step(step)


class Compiled(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = torch.compile(network)

    def forward(self, lr: Tensor) -> Tensor:
        # Methods share wrappers, and with them torch's limit, past which it would run them uncompiled.
        limits = dict.fromkeys(["recompile_limit", "accumulated_recompile_limit"], MOST_COMPILATIONS)
        with torch._dynamo.config.patch(limits | {"fail_on_recompile_limit_hit": True}):
            return self.network(lr)


class AtPrecision(nn.Module):
    def __init__(self, network: nn.Module, precision: str) -> None:
        super().__init__()
        self.network, self.dtype = network, getattr(torch, PRECISIONS[precision])

    def forward(self, lr: Tensor) -> Tensor:
        with torch.autocast(lr.device.type, self.dtype):
            sr = self.network(lr)
        return sr.float() if isinstance(sr, Tensor) and sr.is_floating_point() else sr


@dataclass(frozen=True)
class Upscaler:
    """A loaded method, with all that the user asked to have around it."""

    model: Model
    spec: MethodSpec
    settings: Settings
    device: torch.device

    @property
    def origin(self) -> str:
        return ", ".join([self.model.origin, *self.spec.common.origin_notes])

    def require_fittable(self, path: Path, lr_size: Sequence[int]) -> None:
        if self.model.zero_shot and min(lr_size) < (least := self.model.zero_shot.min_size):
            raise InputError(
                f"{path} is too small for {self.spec.name}, which needs an input of {least} px a side "
                f"({least * self.settings.scale} px of HR). Leave out the image or the method."
            )

    def refined(self, network: nn.Module, *, tiled: bool = True) -> nn.Module:
        common, settings = self.spec.common, self.settings
        if tiled and settings.tile:
            network = Tiled(network, settings.scale, settings.tile, settings.tile_overlap)
        network = Ensemble(network) if common.ensemble > 1 else network
        return BackProjected(network, common.backproject) if common.backproject else network

    def in_mode(self, network: nn.Module) -> nn.Module:
        """At the run's precision, and compiled if it asks for that. Both scoring and timing use this."""
        if self.settings.compile:
            network = Compiled(network)
        return AtPrecision(network, self.settings.precision) if self.settings.precision != "fp32" else network

    @cached_property
    def network(self) -> nn.Module:
        return self.in_mode(self.model.scored_network)

    def steps(self, height: int, width: int) -> int:
        return self.model.zero_shot.steps(height, width) if self.model.zero_shot else 0

    def __call__(self, lr: Pixels, seed: int, on_step: Callable[[int], None] = lambda step: None) -> Output:
        """HR is no argument here, which is why no method can see it."""
        network, device = self.network, self.device
        recorder = CurveRecorder(self.steps(*lr.shape[:2]), on_step)
        with isolated(device, seed):
            began = time.perf_counter()
            if self.model.zero_shot:
                with torch.inference_mode(False), torch.enable_grad():  # whatever mode the caller is in
                    network = place(self.model.zero_shot.fit(to_tensor(lr, device), recorder), device).eval()
                network = self.in_mode(network)
            synchronize(device)
            fitted = time.perf_counter()
            has_range_option = isinstance(self.spec.options, Conventions)
            checked = Checked(network, self.settings.scale, has_range_option=has_range_option)
            with torch.inference_mode():
                sr = self.refined(checked)(to_tensor(lr, device))
            synchronize(device)
            finished = time.perf_counter()
        curve = [(step, name, float(value)) for step, name, value in recorder.points]
        return Output(to_pixels(quantize(sr)), fitted - began, finished - fitted, curve, device_name(device))


def load_upscaler(
    spec: MethodSpec, settings: Settings, device: torch.device, degrade: Degrade | None = None
) -> Upscaler:
    """The method is given `degrade` only where the user asked for that."""
    told = spec.common.told
    with isolated(device, settings.seeds[0]):
        model = spec.method.load(spec.options, Setup(settings.scale, device, degrade if told else None))
    if told and not (degrade and model.zero_shot and model.zero_shot.can_be_told):
        raise InputError(f"{spec.method.name} cannot be told a degradation here. Leave out told=true.")
    if model.saved_outputs and spec.common.origin_notes:
        raise InputError(f"{spec.method.name} runs no network, so it takes no ensemble and no backproject.")
    if model.opaque and not model.saved_outputs and (settings.compile or settings.precision != "fp32"):
        raise InputError(
            f"--precision and --compile need an nn.Module, which {spec.name} is not. Run it apart."
        )
    place(model.scored_network, device).eval()
    return Upscaler(model, spec, settings, device)
