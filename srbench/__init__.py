"""Benchmark single-image super-resolution methods, all measured the same way."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from srbench.api.wrap import wrap
from srbench.conventions import Conventions
from srbench.errors import InputError
from srbench.hookspecs import (
    Adversary,
    Dataset,
    DatasetListing,
    Degradation,
    Degrade,
    DegradeStep,
    Method,
    Metric,
    Model,
    NoOptions,
    Pair,
    Published,
    ReportStep,
    SavedOutputs,
    Setup,
    Trainee,
    ZeroShot,
    hookimpl,
)

if TYPE_CHECKING:
    from srbench.api.check_method import check_method
    from srbench.api.compare import compare
    from srbench.api.explain import explain
    from srbench.api.fetch import fetch
    from srbench.api.leaderboard import leaderboard
    from srbench.api.load import load
    from srbench.api.run import run
    from srbench.api.score import score
    from srbench.api.upscale import upscale
    from srbench.api.verdict import verdict
    from srbench.api.write_report import write_report
    from srbench.results.folder import Results

__all__ = [
    "Adversary",
    "Conventions",
    "Dataset",
    "DatasetListing",
    "Degradation",
    "Degrade",
    "DegradeStep",
    "InputError",
    "Method",
    "Metric",
    "Model",
    "NoOptions",
    "Pair",
    "Published",
    "ReportStep",
    "Results",
    "SavedOutputs",
    "Setup",
    "Trainee",
    "ZeroShot",
    "check_method",
    "compare",
    "explain",
    "fetch",
    "hookimpl",
    "leaderboard",
    "load",
    "run",
    "score",
    "upscale",
    "verdict",
    "wrap",
    "write_report",
]


def __getattr__(name: str) -> Any:
    """Imports the rest of `__all__` on first use, so that `import srbench` loads neither torch nor pandas."""
    if name not in __all__:
        raise AttributeError(f"module 'srbench' has no attribute {name!r}")
    module = "srbench.results.folder" if name == "Results" else f"srbench.api.{name}"
    return getattr(import_module(module), name)
