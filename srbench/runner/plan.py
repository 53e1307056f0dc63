"""Finds and checks all data and weights, so that bad input stops a run before its first image."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

import torch

from srbench.datasets.imageset import ImageFile, ImageSet, open_image_set
from srbench.devices import choose_device, isolated, place
from srbench.errors import InputError, one_line
from srbench.hookspecs import Dataset, Metric, Model, Setup
from srbench.metrics.protocols import Pair, require_scorable
from srbench.runner.request import Settings
from srbench.specs import MethodSpec

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Contender:
    """A method in a run. One whose loader broke has an error in place of a model."""

    spec: MethodSpec
    model: Model | None
    error: str = ""


@dataclass(frozen=True)
class Plan:
    settings: Settings
    device: torch.device
    contenders: list[Contender]
    image_sets: list[ImageSet]
    metrics: list[Metric]
    scorers: dict[str, Callable[[Pair], float]]


def make_plan(
    settings: Settings,
    specs: list[MethodSpec],
    datasets: list[Dataset],
    metrics: list[Metric],
    device_name: str,
) -> Plan:
    device, scale = choose_device(device_name), settings.scale
    image_sets = [open_image_set(each.name, each.locate(scale), scale, settings.limit) for each in datasets]
    images = [image for image_set in image_sets for image in image_set.images]
    smallest = min(images, key=lambda image: min(image.size))
    require_scorable(str(smallest.path), smallest.size, settings.border, metrics)
    contenders = [_load(spec, Setup(scale, device), settings.seeds[0]) for spec in specs]
    for contender in contenders:
        _require_fittable(contender, smallest)
    return Plan(settings, device, contenders, image_sets, metrics, {m.name: m.load(device) for m in metrics})


def _load(spec: MethodSpec, setup: Setup, seed: int) -> Contender:
    try:
        with isolated(setup.device, seed):
            model = spec.method.load(spec.options, setup)
        place(model.scored_network, setup.device).eval()
    except InputError:
        raise
    except Exception as error:
        log.error("%s failed to load: %s", spec.name, one_line(error), exc_info=True)
        return Contender(spec, None, f"loading: {one_line(error)}")
    return Contender(spec, model)


def _require_fittable(contender: Contender, image: ImageFile) -> None:
    zero_shot = contender.model and contender.model.zero_shot
    if zero_shot and min(image.lr_size) < zero_shot.min_size:
        raise InputError(
            f"{image.path} is too small for {contender.spec.name}, which needs "
            f"{zero_shot.min_size * image.scale} px a side at x{image.scale}. "
            "Leave out the image or the method."
        )
