"""Loads a run's methods and metrics onto one device. Each worker of a cluster does the same."""

import logging
import math
import platform
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from functools import cache
from importlib.metadata import version

import cv2
import torch

from srbench.cache.code import CodeHashes, digest, harness_code, installed_releases_hash, plugin_code
from srbench.cost.speed import Speed
from srbench.datasets.imageset import ImageSet, open_image_sets
from srbench.degradations.degrader import Degrader
from srbench.devices import device_features, device_name, isolated
from srbench.engine.kinds import load_method
from srbench.engine.kinds.base import ImageJob, LoadedMethod, OnProgress, OnStep, Output
from srbench.engine.probe import probe_scorer
from srbench.engine.request import Request
from srbench.engine.runner import Description, Identified
from srbench.errors import InputError, one_line
from srbench.hookspecs import Pair, Scorer
from srbench.metrics.protocols import require_scorable
from srbench.registry import installed
from srbench.results.identity import Identity
from srbench.results.records import HardwareRecord
from srbench.specs import MetricSpec

log = logging.getLogger(__name__)

RECORDED_RELEASES = ("srbench-harness", "torch", "numpy", "pillow")


def load_data_and_methods(request: Request, device: torch.device) -> tuple[list[ImageSet], "LoadedMethods"]:
    """Finds and checks all images and weights, so that bad input stops a run before its first image."""
    settings = request.settings
    degrader = Degrader(request.degradation, settings.scale)
    image_sets = open_image_sets(request.datasets, degrader, settings.limit)
    for image_set in image_sets:
        smallest = min(image_set.images, key=lambda image: min(image.size))
        metrics = [spec.metric for spec in request.metrics]
        require_scorable(str(smallest.path), smallest.size, settings.border, metrics)
        if image_set.degradation == "supplied" and any(spec.common.told for spec in request.methods):
            raise InputError(
                f"told=true needs srbench to make the LR images, and {image_set.name} brings its own LR. "
                "Remove told=true, or pass only the HR folder."
            )
    loaded = LoadedMethods(request, device, degrader)
    for method in loaded.methods.values():
        for image_set in image_sets:
            method.prepare_for(image_set)
    return image_sets, loaded


class LoadedMethods:
    """A run's methods and metrics on one device. It is the `Runner` of a run that uses no cluster."""

    def __init__(self, request: Request, device: torch.device, degrader: Degrader) -> None:
        self.request = request
        self.device = device
        self.methods: dict[str, LoadedMethod] = {}
        self.load_errors: dict[str, str] = {}
        for spec in request.methods:
            try:
                self.methods[spec.name] = load_method(spec, request.settings, device, degrader)
            except InputError:
                raise
            except Exception as error:  # a fault in one method's code must not stop the others
                log.error("%s failed to load: %s", spec.name, one_line(error), exc_info=True)
                self.load_errors[spec.name] = f"loading: {one_line(error)}"
        self.metrics = {spec.name: spec.metric for spec in request.metrics}
        self.scorers: dict[str, Scorer] = {}
        for metric_spec in request.metrics:
            with isolated(device, seed=0):
                self.scorers[metric_spec.name] = metric_spec.load(device)

    def worker_count(self) -> int | None:
        return None

    def produce(self, method: str, job: ImageJob, on_step: OnStep = lambda step: None) -> Output:
        return self.methods[method].produce(job, on_step)

    def score(self, pair: Pair, metrics: Iterable[str], seed: int) -> dict[str, float]:
        scores = {}
        for name in metrics:
            with nullcontext() if self.metrics[name].thread_safe else isolated(self.device, seed):
                scores[name] = float(self.scorers[name](pair))
            if math.isnan(scores[name]):
                raise ValueError(f"{name} is not a number")
        return scores

    def measure_speed(self, method: str, on_progress: OnProgress = lambda share: None) -> Speed | None:
        return self.methods[method].measure_speed(on_progress)

    def describe(self, *, for_other_devices: bool = False) -> Description:
        code_of = cache(plugin_code)  # several methods may come from one plugin
        methods = {}
        for name, method in self.methods.items():
            plugin = installed().methods.plugin_of(method.spec.method)
            code = code_of(plugin.module) if plugin else None
            if code and method.model.code_sha256:
                # The plugin runs someone else's code, which may use any library at all.
                code = replace(code, libraries=installed_releases_hash())
            identity = method.identify(code, for_other_devices=for_other_devices)
            methods[name] = Identified(identity, code, dict(method.model.card))
        metrics = {}
        for spec in self.request.metrics:
            plugin = installed().metrics.plugin_of(spec.offered)
            code = code_of(plugin.module) if plugin else None
            metrics[spec.name] = Identified(self._identify_metric(spec, code), code, {})
        return Description(self._hardware(), self._versions(), harness_code(), methods, metrics)

    def _identify_metric(self, spec: MetricSpec, code: CodeHashes | None) -> Identity:
        identity = Identity(
            options=spec.name,
            code=code.source if code else None,
            card={"implementation": digest(spec.metric.implementation)},
        )
        if not spec.metric.reusable:
            return identity
        with isolated(self.device, seed=0):
            probe = probe_scorer(spec.metric, self.scorers[spec.name])
        return replace(identity, probe=probe, complete=probe is not None)

    def _hardware(self) -> HardwareRecord:
        return HardwareRecord(
            device=device_name(self.device),
            features=device_features(self.device),
            type=self.device.type,
            system=f"{platform.system()} {platform.machine()}",
        )

    def _versions(self) -> dict[str, str]:
        versions = {"python": platform.python_version(), "opencv": cv2.__version__}
        versions |= {name: version(name) for name in RECORDED_RELEASES}
        if self.device.type == "cuda":
            versions |= {"cuda": str(torch.version.cuda), "cudnn": str(torch.backends.cudnn.version())}
        return versions
