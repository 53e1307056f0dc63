"""The user's own work as methods: a checkpoint, a folder of outputs, a Python file or an ONNX model."""

from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import srbench
from srbench_external.options import CheckpointOptions, OnnxOptions, OutputsOptions, PythonOptions


@dataclass(frozen=True)
class Adapter:
    """A method that runs the user's own work. Its loader is in the module `from_NAME`."""

    name: str
    summary: str
    options: type
    required_option: str
    placeholder: str


ADAPTERS = [
    Adapter(
        "checkpoint",
        "Your weights, of any architecture that spandrel knows",
        CheckpointOptions,
        "path",
        "FILE",
    ),
    Adapter("outputs", "Your folder of upscaled images, made by any tool", OutputsOptions, "path", "DIR"),
    Adapter(
        "python", "Your function or class that builds an nn.Module", PythonOptions, "factory", "FILE.py@NAME"
    ),
    Adapter("onnx", "Your ONNX model", OnnxOptions, "path", "FILE"),
]


def load(adapter: Adapter, options: Any, setup: srbench.Setup) -> srbench.Model:
    if getattr(options, adapter.required_option) is None:
        raise srbench.InputError(
            f"{adapter.name} needs to know what to run. "
            f"Write {adapter.name}:{adapter.required_option}={adapter.placeholder}."
        )
    return import_module(f"srbench_external.from_{adapter.name}").load_model(options, setup)


@srbench.hookimpl
def srbench_methods() -> list[srbench.Method]:
    return [
        srbench.Method(name=each.name, summary=each.summary, options=each.options, load=partial(load, each))
        for each in ADAPTERS
    ]
