"""Finds and checks all data and weights, so that bad input stops a run before its first image."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import torch

from srbench.datasets.imageset import ImageFile, ImageSet, open_image_sets
from srbench.datasets.outputs import OutputFile, find_outputs
from srbench.degradations.degrader import Degrader
from srbench.devices import choose_device, isolated
from srbench.errors import InputError, one_line
from srbench.hookspecs import Metric
from srbench.images.pixels import Pixels
from srbench.metrics.protocols import Pair, require_scorable
from srbench.runner.job import Output, Upscaler, load_upscaler
from srbench.runner.request import Request, Settings
from srbench.specs import MethodSpec

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Contender:
    """A method in a run. One whose loader broke has an error in place of an upscaler."""

    spec: MethodSpec
    upscaler: Upscaler | None
    error: str = ""
    saved: dict[str, dict[str, OutputFile]] = field(default_factory=dict)
    """The files that stand in for its outputs, by data set and image."""

    def output(
        self,
        dataset: str,
        image: str,
        lr: Pixels,
        seed: int,
        on_step: Callable[[int], None] = lambda step: None,
    ) -> Output:
        assert self.upscaler
        return Output(self.saved[dataset][image].read()) if self.saved else self.upscaler(lr, seed, on_step)


@dataclass(frozen=True)
class Plan:
    settings: Settings
    device: torch.device
    contenders: list[Contender]
    image_sets: list[ImageSet]
    metrics: list[Metric]
    scorers: dict[str, Callable[[Pair], float]]


def make_plan(request: Request, device_name: str) -> Plan:
    settings, device = replace(request.settings, degradation=request.chain.text), choose_device(device_name)
    degrader = Degrader(request.chain, settings.scale)
    image_sets = open_image_sets(request.datasets, degrader, settings.limit)
    images = [image for image_set in image_sets for image in image_set.images]
    smallest = min(images, key=lambda image: min(image.size))
    require_scorable(str(smallest.path), smallest.size, settings.border, request.metrics)
    contenders = [_load(spec, settings, device, degrader) for spec in request.specs]
    contenders = [_ready_for(contender, image_sets, smallest) for contender in contenders]
    with isolated(device, seed=0):
        scorers = {metric.name: metric.load(device) for metric in request.metrics}
    return Plan(settings, device, contenders, image_sets, request.metrics, scorers)


def _load(spec: MethodSpec, settings: Settings, device: torch.device, degrader: Degrader) -> Contender:
    try:
        return Contender(spec, load_upscaler(spec, settings, device, degrader.on_batch))
    except InputError:
        raise
    except Exception as error:
        log.error("%s failed to load: %s", spec.name, one_line(error), exc_info=True)
        return Contender(spec, None, f"loading: {one_line(error)}")


def _ready_for(contender: Contender, image_sets: list[ImageSet], smallest: ImageFile) -> Contender:
    if not contender.upscaler:
        return contender
    contender.upscaler.require_fittable(smallest.path, smallest.lr_size)
    for image_set in image_sets:
        if contender.spec.common.told and image_set.degradation == "supplied":
            raise InputError(f"{image_set.name} brings its own LR, so there is no degradation to tell.")
    if saved := contender.upscaler.model.saved_outputs:
        return replace(contender, saved={each.name: find_outputs(saved, each) for each in image_sets})
    return contender
