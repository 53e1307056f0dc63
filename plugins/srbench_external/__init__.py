"""The user's own work as methods: a checkpoint, a folder of outputs, a Python file or an ONNX model."""

from functools import partial
from importlib import import_module
from typing import Any

import srbench
from srbench_external.options import CheckpointOptions, OnnxOptions, OutputsOptions, PythonOptions

# Each method's summary, its options, and the one that it cannot do without.
METHODS: dict[str, tuple[str, type, str]] = {
    "checkpoint": ("Your weights, of any architecture that spandrel knows", CheckpointOptions, "path=FILE"),
    "outputs": ("Your folder of upscaled images, made by any tool", OutputsOptions, "path=DIR"),
    "python": ("Your function or class that builds an nn.Module", PythonOptions, "factory=FILE.py@NAME"),
    "onnx": ("Your ONNX model", OnnxOptions, "path=FILE"),
}


def load(name: str, options: Any, setup: srbench.Setup) -> srbench.Model:
    needed = METHODS[name][2]
    if getattr(options, needed.partition("=")[0]) is None:
        raise srbench.InputError(f"{name} needs to know what to run. Write {name}:{needed}.")
    return import_module(f"srbench_external.from_{name}").load_model(options, setup)


@srbench.hookimpl
def srbench_methods() -> list[srbench.Method]:
    return [
        srbench.Method(name=name, summary=summary, options=options, load=partial(load, name))
        for name, (summary, options, _) in METHODS.items()
    ]
