"""Describes a plan for run.json: all that a reader needs to judge whether two runs are comparable."""

from dataclasses import asdict
from typing import Any

from srbench.cost.speed import input_size
from srbench.datasets.imageset import ImageSet
from srbench.devices import BACKEND_FLAGS
from srbench.engine.bench import Description
from srbench.engine.plan import Plan
from srbench.registry import Registry
from srbench.specs import MethodSpec


def describe(plan: Plan, where: Description, registry: Registry) -> dict[str, Any]:
    """`where` is of the bench that does the work, which on a cluster is a worker's."""
    request, (height, width) = plan.bench.request, input_size(plan.settings.scale)
    return {
        "settings": asdict(plan.settings),
        "methods": {spec.name: _method(spec, plan, where, registry) for spec in request.specs},
        "datasets": {each.name: _dataset(each, plan.settings.protocol) for each in plan.image_sets},
        "metrics": {
            metric.name: {
                "implementation": metric.implementation,
                "higher_is_better": metric.higher_is_better,
                "decimals": metric.decimals,
                "plugin": registry.metrics.plugin_of(spec.offered).title,
            }
            for spec in request.metrics
            for metric in [spec.metric]
        },
        "speed_input": {"width": width, "height": height},
        "hardware": where.hardware,
        "backend_flags": BACKEND_FLAGS,
        "versions": where.versions,
    }


def _method(spec: MethodSpec, plan: Plan, where: Description, registry: Registry) -> dict[str, Any]:
    registered = registry.methods.plugin_of(spec.method)
    entry = {
        "spec": spec.text,
        "options": asdict(spec.options),
        "plugin": registered.title if registered else None,
        "paper": spec.method.paper,
        "published": [asdict(score) for score in spec.method.published],
    }
    if not (upscaler := plan.bench.upscalers.get(spec.name)):
        return entry
    if saved := plan.saved.get(spec.name):
        entry["outputs_sha256"] = {
            dataset: {image: file.sha256 for image, file in files.items()} for dataset, files in saved.items()
        }
    return entry | {
        "origin": upscaler.origin,
        "training_data": upscaler.model.training_data,
        "zero_shot": plan.is_zero_shot(spec.name),
        "weights_sha256": upscaler.model.weights_sha256,
        "card": where.cards[spec.name],
    }


def _dataset(image_set: ImageSet, protocol: str) -> dict[str, Any]:
    return {
        "fingerprint": image_set.fingerprint(protocol),
        "standard": image_set.standard,
        "lr": "made" if image_set.lr_db is None else "supplied",
        "images": {
            image.name: {
                "width": image.size[1],
                "height": image.size[0],
                "hr_sha256": image.hr_sha256,
                "lr_sha256": image.lr_sha256,
            }
            for image in image_set.images
        },
    }
