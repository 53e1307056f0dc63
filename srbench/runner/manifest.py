"""Describes a plan for run.json: all that a reader needs to judge whether two runs are comparable."""

import platform
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import cv2
import torch

from srbench.datasets.imageset import ImageSet
from srbench.devices import BACKEND_FLAGS, device_features, device_name
from srbench.registry import Registry
from srbench.runner.plan import Contender, Plan
from srbench.runner.speed import input_size

LIBRARIES = ("srbench-harness", "torch", "numpy", "pillow")


def describe(plan: Plan, registry: Registry) -> dict[str, Any]:
    height, width = input_size(plan.settings.scale)
    versions = {"python": platform.python_version(), "opencv": cv2.__version__}
    versions |= {name: version(name) for name in LIBRARIES}
    if plan.device.type == "cuda":
        versions |= {"cuda": str(torch.version.cuda), "cudnn": str(torch.backends.cudnn.version())}
    return {
        "settings": asdict(plan.settings),
        "methods": {contender.spec.name: _method(contender, registry) for contender in plan.contenders},
        "datasets": {
            image_set.name: _dataset(image_set, plan.settings.protocol) for image_set in plan.image_sets
        },
        "metrics": {
            metric.name: {
                "implementation": metric.implementation,
                "higher_is_better": metric.higher_is_better,
                "decimals": metric.decimals,
                "plugin": registry.providers.get(("metrics", metric.name)),
            }
            for metric in plan.metrics
        },
        "speed_input": {"width": width, "height": height},
        "hardware": {
            "device": device_name(plan.device),
            "features": device_features(plan.device),
            "type": plan.device.type,
            "system": f"{platform.system()} {platform.machine()}",
        },
        "backend_flags": BACKEND_FLAGS,
        "versions": versions,
    }


def _method(contender: Contender, registry: Registry) -> dict[str, Any]:
    spec, upscaler = contender.spec, contender.upscaler
    registered = registry.methods.get(spec.method.name) is spec.method
    entry = {
        "spec": spec.text,
        "options": asdict(spec.options),
        "plugin": registry.providers["methods", spec.method.name] if registered else None,
        "paper": spec.method.paper,
        "published": [asdict(score) for score in spec.method.published],
    }
    if upscaler is None:
        return entry
    model = upscaler.model
    if contender.saved:
        entry["outputs_sha256"] = {
            dataset: {image: file.sha256 for image, file in files.items()}
            for dataset, files in contender.saved.items()
        }
    return entry | {
        "origin": upscaler.origin,
        "training_data": model.training_data,
        "zero_shot": model.zero_shot is not None,
        "weights_sha256": model.weights_sha256,
        "card": dict(model.card),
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
