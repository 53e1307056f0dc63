"""`python:` runs the module that the user's own code builds."""

import inspect
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from pathlib import Path
from types import ModuleType

from torch import nn

from srbench import InputError, Model, Setup
from srbench.toolkit import adapt, load_strictly, read_tensors
from srbench_common import copy_module, imports_hash, sha256, state_hash
from srbench_external.options import PythonOptions
from srbench_external.user_code import UserModule, running_file


def load_model(options: PythonOptions, setup: Setup) -> Model:
    source, _, name = str(options.factory).rpartition("@")
    if not source or not name:
        raise InputError(f"python: factory={options.factory} lacks a part. Write factory=FILE.py@NAME.")
    with _open_source(source) as opened:
        module = opened.module
        if not hasattr(module, name):
            raise InputError(
                f"{source} defines no {name}. Name the function or class that builds the network."
            )
        network = _build(getattr(module, name), setup.scale, f"{source}@{name}")
        code_hashes = _code_hashes(module)

    origin = f"{Path(source).name}@{name}"
    if options.weights:
        load_strictly(network, read_tensors(options.weights), f"{options.weights} does not fit {origin}")
        origin += f", {options.weights.name}"
    return Model(
        network=adapt(network, options, setup.scale),
        origin=origin,
        training_data="unknown",
        weights_sha256=state_hash(network),
        code_sha256=code_hashes["source_sha256"] or "",
        card=code_hashes,
        reusable=opened.is_fresh,
    )


def _open_source(source: str) -> AbstractContextManager[UserModule]:
    """`source` is the path of a .py file, or the dotted name of a module."""
    path = Path(source).expanduser()
    if path.suffix == ".py":
        if not path.is_file():
            raise InputError(f"There is no file at {path}. Check the path.")
        return running_file(path)
    try:
        return nullcontext(UserModule(import_module(source), is_fresh=False))
    except ModuleNotFoundError as error:
        raise InputError(f"{source} cannot be imported ({error}). Install it, or name a .py file.") from error


def _build(factory: object, scale: int, subject: str) -> nn.Module:
    network = factory
    if callable(factory) and not isinstance(factory, nn.Module):
        takes_scale = "scale" in inspect.signature(factory).parameters
        network = factory(scale=scale) if takes_scale else factory()
    if not isinstance(network, nn.Module):
        raise InputError(f"{subject} gives a {type(network).__name__}. Make it return an nn.Module.")
    return copy_module(network)  # two methods may name one object, and load different weights into it


def _code_hashes(module: ModuleType) -> dict[str, str | None]:
    """One hash of the factory's file, and one of the user's other code that it imports, if there is any."""
    file = getattr(module, "__file__", None)
    hashes = {"source_sha256": sha256(Path(file)) if file else None}
    if imports := imports_hash(module):
        hashes["imports_sha256"] = imports
    return hashes
