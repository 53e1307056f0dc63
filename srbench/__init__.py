"""Benchmark single-image super-resolution methods, all measured the same way."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from srbench.errors import InputError
from srbench.hookspecs import (
    Adversary,
    Dataset,
    Method,
    Metric,
    Model,
    NoOptions,
    Published,
    ReportStep,
    Setup,
    Trainee,
    ZeroShot,
    hookimpl,
)

if TYPE_CHECKING:
    from srbench.metrics.arrays import score
    from srbench.metrics.protocols import Pair
    from srbench.results.folder import Results, load
    from srbench.runner.api import run

__all__ = [
    "Adversary",
    "Dataset",
    "InputError",
    "Method",
    "Metric",
    "Model",
    "NoOptions",
    "Pair",
    "Published",
    "ReportStep",
    "Results",
    "Setup",
    "Trainee",
    "ZeroShot",
    "hookimpl",
    "load",
    "run",
    "score",
]

# Imported on first use, so that `srbench list` pays for neither torch nor pandas.
_LAZY = {
    "Pair": "srbench.metrics.protocols",
    "Results": "srbench.results.folder",
    "load": "srbench.results.folder",
    "run": "srbench.runner.api",
    "score": "srbench.metrics.arrays",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'srbench' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
