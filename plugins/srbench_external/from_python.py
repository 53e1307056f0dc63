"""`python:` runs the module that the user's own code builds."""

import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType

from torch import nn

from srbench import InputError, Model, Setup
from srbench.toolkit import adapt, load_strictly, read_tensors
from srbench_common import copy_module, imports_hash, is_installed, sha256, state_hash
from srbench_external.options import PythonOptions

# Not "__main__", so that a script's own training code stays at rest.
MODULE_NAME = "srbench_factory"


def load_model(options: PythonOptions, setup: Setup) -> Model:
    source, _, name = str(options.factory).rpartition("@")
    if not source or not name:
        raise InputError(f"python: factory={options.factory} lacks a part. Write factory=FILE.py@NAME.")
    path = Path(source).expanduser()
    with _run_file(path) if path.suffix == ".py" else _import(source) as module:
        if not hasattr(module, name):
            raise InputError(
                f"{source} defines no {name}. Name the function or class that builds the network."
            )
        network = _build(getattr(module, name), setup.scale, f"{source}@{name}")
        card = {"source_sha256": sha256(Path(module.__file__)) if module.__file__ else None}
        card |= {"imports_sha256": imports} if (imports := imports_hash(module)) else {}
    origin = f"{path.name}@{name}"
    if options.weights:
        load_strictly(network, read_tensors(options.weights), f"{options.weights} does not fit {origin}")
    return Model(
        network=adapt(network, options, setup.scale),
        origin=f"{origin}, {options.weights.name}" if options.weights else origin,
        training_data="unknown",
        reusable=False,
        weights_sha256=state_hash(network),
        card=card,
    )


def _build(factory: object, scale: int, subject: str) -> nn.Module:
    network = factory
    if callable(factory) and not isinstance(factory, nn.Module):
        network = factory(**{"scale": scale} if "scale" in inspect.signature(factory).parameters else {})
    if not isinstance(network, nn.Module):
        raise InputError(f"{subject} gives a {type(network).__name__}. Make it return an nn.Module.")
    return copy_module(network)  # an imported object may be another row's too


@contextmanager
def _import(name: str) -> Iterator[ModuleType]:
    try:
        module = import_module(name)
    except ModuleNotFoundError as error:
        raise InputError(f"{name} cannot be imported ({error}). Install it, or name a .py file.") from error
    yield module


@contextmanager
def _run_file(path: Path) -> Iterator[ModuleType]:
    """Runs the file afresh, with its folder importable as a script's is."""
    if not path.is_file():
        raise InputError(f"There is no file at {path}. Check the path.")
    folder, known, writes_none = path.resolve().parent, set(sys.modules), sys.dont_write_bytecode
    module = sys.modules[MODULE_NAME] = ModuleType(MODULE_NAME)
    module.__file__ = str(path.resolve())
    search_path = list(sys.path)
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True  # bytecode misses an edit of the same length within a second
    try:
        exec(compile(path.read_bytes(), module.__file__, "exec"), vars(module))
        yield module
    finally:
        sys.path[:] = search_path
        sys.dont_write_bytecode = writes_none
        new = sys.modules.keys() - known
        # Two models may each have a `blocks.py`. The second must not be built from the first one's.
        for name in [name for name in new if name.partition(".")[0] in new and _is_loose(sys.modules[name])]:
            del sys.modules[name]


def _is_loose(module: object) -> bool:
    facts = getattr(module, "__dict__", {})
    places = [facts["__file__"]] if facts.get("__file__") else list(facts.get("__path__") or ())
    return any(Path(place).is_absolute() and not is_installed(Path(place)) for place in places)
