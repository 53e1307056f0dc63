"""Finds and checks all data and weights, so that bad input stops a run before its first image."""

from dataclasses import dataclass

from srbench.datasets.imageset import ImageSet, open_image_sets
from srbench.datasets.outputs import OutputFile, find_outputs
from srbench.devices import choose_device
from srbench.engine.bench import Bench
from srbench.engine.request import Request, Settings
from srbench.errors import InputError
from srbench.metrics.protocols import require_scorable


@dataclass(frozen=True)
class Plan:
    bench: Bench
    image_sets: list[ImageSet]
    saved: dict[str, dict[str, dict[str, OutputFile]]]
    """The files that stand in for a method's outputs, by method, data set and image."""

    @property
    def settings(self) -> Settings:
        return self.bench.request.settings

    @property
    def methods(self) -> list[str]:
        return [spec.name for spec in self.bench.request.specs]

    def is_zero_shot(self, method: str) -> bool:
        return method in self.bench.upscalers and self.bench.upscalers[method].model.zero_shot is not None


def make_plan(request: Request, device: str) -> Plan:
    bench, settings = Bench(request, choose_device(device)), request.settings
    image_sets = open_image_sets(request.datasets, bench.degrader, settings.limit)
    images = [image for image_set in image_sets for image in image_set.images]
    smallest = min(images, key=lambda image: min(image.size))
    require_scorable(
        str(smallest.path), smallest.size, settings.border, [spec.metric for spec in request.metrics]
    )
    for image_set in image_sets:
        if image_set.degradation == "supplied" and any(spec.common.told for spec in request.specs):
            raise InputError(f"{image_set.name} brings its own LR, so there is no degradation to tell.")
    bench.load()
    saved = {}
    for name, upscaler in bench.upscalers.items():
        upscaler.require_fittable(smallest.path, smallest.lr_size)
        if outputs := upscaler.model.saved_outputs:
            saved[name] = {image_set.name: find_outputs(outputs, image_set) for image_set in image_sets}
    return Plan(bench, image_sets, saved)
