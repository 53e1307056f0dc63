"""One method on one image: fit if it is zero-shot, upscale, and check the output."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from srbench.devices import isolated, place, synchronize
from srbench.hookspecs import Model
from srbench.images.pixels import Pixels
from srbench.images.tensors import in_another_range, quantize, to_pixels, to_tensor

CURVE_POINTS = 50


class BadOutputError(Exception):
    """A method returned something that cannot be scored."""


@dataclass(frozen=True)
class Output:
    pixels: Pixels
    fit_s: float
    forward_s: float
    curve: list[tuple[int, str, float]]
    """A fit's (step, loss term, value)."""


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


def upscale(
    model: Model, lr: Pixels, scale: int, device: torch.device, seed: int, on_step: Callable[[int], None]
) -> Output:
    """HR is no argument here, which is why no method can see it."""
    network, points = model.scored_network, []
    with isolated(device, seed):
        began = time.perf_counter()
        if model.zero_shot:
            recorder = CurveRecorder(model.zero_shot.steps(*lr.shape[:2]), on_step)
            with torch.inference_mode(False), torch.enable_grad():  # whatever mode the caller is in
                network = place(model.zero_shot.fit(to_tensor(lr, device), recorder), device).eval()
            points = recorder.points
        synchronize(device)
        fitted = time.perf_counter()
        with torch.inference_mode():
            sr = network(to_tensor(lr, device))
        synchronize(device)
        finished = time.perf_counter()
    check_output(sr, lr.shape[:2], scale)
    if in_another_range(sr):
        raise BadOutputError(f"the output runs from {sr.min():.3g} to {sr.max():.3g}, not from 0 to 1")
    curve = [(step, name, float(value)) for step, name, value in points]
    return Output(to_pixels(quantize(sr)), fitted - began, finished - fitted, curve)


def check_output(sr: object, lr_size: Sequence[int], scale: int, batch: int = 1) -> None:
    shape = (batch, 3, lr_size[0] * scale, lr_size[1] * scale)
    if not isinstance(sr, Tensor) or not sr.is_floating_point():
        kind = sr.dtype if isinstance(sr, Tensor) else type(sr).__name__
        raise BadOutputError(f"the output is {kind}, not a float tensor in [0, 1]")
    if sr.shape != shape:
        raise BadOutputError(f"the output has shape {tuple(sr.shape)}, not {shape}")
    # Before any clamp, which would hide an overflow as white or black. NaN and infinity both reach the sum.
    if not sr.sum(dtype=torch.float32).isfinite():
        raise BadOutputError("the output has values that are not finite")
