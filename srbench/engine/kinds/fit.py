"""A zero-shot method, which fits a new network to each input image and then upscales it."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from srbench.cache.code import CodeHashes
from srbench.degradations.degrader import Degrader
from srbench.devices import device_name, place, synchronize
from srbench.engine.kinds.base import FitLog, ImageJob, OnStep, Output
from srbench.engine.kinds.network import Network
from srbench.engine.probe import SMALL_HR_SIZE, probe_image, probe_upscaler
from srbench.engine.request import Settings
from srbench.engine.seeding import seeded
from srbench.hookspecs import Model, Pixels, ReportStep, ZeroShot
from srbench.images.pixels import pixel_hash
from srbench.images.tensors import quantize, to_pixels, to_tensor
from srbench.progress import track
from srbench.results.identity import Identity
from srbench.specs import MethodSpec

CURVE_POINTS = 50


class PerImageFit(Network):
    """Parameters, MACs and latency are those of `model.network`, which is shaped like a fitted one."""

    fits_each_image = True
    cache_section = "fits"

    def __init__(
        self,
        spec: MethodSpec,
        model: Model,
        settings: Settings,
        device: torch.device,
        zero_shot: ZeroShot,
        told_degrader: Degrader | None,
    ) -> None:
        super().__init__(spec, model, settings, device)
        self.zero_shot = zero_shot
        self.told_degrader = told_degrader

    @property
    def smallest_input(self) -> int:
        return self.zero_shot.min_size

    def steps(self, lr_size: Sequence[int]) -> int:
        return 1 + self.zero_shot.steps(lr_size[0], lr_size[1])

    def produce(self, job: ImageJob, on_step: OnStep = lambda step: None) -> Output:
        recorder = CurveRecorder(self.zero_shot.steps(*job.lr.shape[:2]), on_step)
        with seeded(self.device, job.seed):
            began = time.perf_counter()
            network = self._as_requested(self._fit(job.lr, recorder))
            synchronize(self.device)
            fitted = time.perf_counter()
            sr = self._upscale(network, job.lr)
            synchronize(self.device)
            finished = time.perf_counter()
        fit_log = FitLog(fitted - began, finished - fitted, device_name(self.device), recorder.curve())
        return Output(to_pixels(quantize(sr)), fit_log)

    def identify(self, plugin_code: CodeHashes | None, *, for_other_devices: bool) -> Identity:
        identity = self._stated_identity(plugin_code)
        if self.told_degrader:
            degraded = self.told_degrader(probe_image(SMALL_HR_SIZE), seed=0)
            identity = replace(identity, card=identity.card | {"degradation_sha256": pixel_hash(degraded)})
        # A fit magnifies rounding errors, so its probe holds on one kind of processor only.
        if self.model.self_contained or for_other_devices:
            return identity
        probe = probe_upscaler(
            self.spec.name, self._fit_probe_image, self.settings.scale, self.smallest_input
        )
        return replace(identity, probe=probe, complete=probe is not None)

    def _fit(self, lr: Pixels, report: ReportStep) -> nn.Module:
        with torch.inference_mode(False), torch.enable_grad():  # whatever mode the caller is in
            return place(self.zero_shot.fit(to_tensor(lr, self.device), report), self.device).eval()

    def _fit_probe_image(self, lr: Pixels) -> Tensor:
        """A whole fit, since a file or a setting may take effect at any step of it."""
        steps = self.steps(lr.shape)
        with track(f"identifying {self.spec.name}", quiet=True) as show, seeded(self.device, seed=0):
            network = self._fit(lr, lambda step, losses: show(step / steps, ""))
            with torch.inference_mode():
                return network(to_tensor(lr, self.device))


class CurveRecorder:
    """Averages a fit's losses over windows of steps. They stay on the device, so no step has to wait."""

    def __init__(self, total_steps: int, on_step: OnStep) -> None:
        self.total_steps = total_steps
        self.on_step = on_step
        self.window: dict[str, list[Tensor]] = defaultdict(list)
        self.points: list[tuple[int, str, Tensor]] = []

    def __call__(self, step: int, losses: Mapping[str, Tensor]) -> None:
        for term, loss in losses.items():
            self.window[term].append(loss.detach())
        if step % max(self.total_steps // CURVE_POINTS, 1) == 0 or step == self.total_steps:
            self.points += [(step, term, torch.stack(values).mean()) for term, values in self.window.items()]
            self.window.clear()
        self.on_step(step)

    def curve(self) -> list[tuple[int, str, float]]:
        return [(step, term, float(value)) for step, term, value in self.points]
