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
    from srbench.api.explain import explain
    from srbench.api.fetch import fetch
    from srbench.api.run import run
    from srbench.api.score import score
    from srbench.api.upscale import upscale
    from srbench.gate.compare import compare
    from srbench.report.leaderboard import leaderboard
    from srbench.report.page import write_report
    from srbench.report.verdict import verdict
    from srbench.results.folder import Results, load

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

# Imported on first use, so that `srbench list` pays for neither torch nor pandas.
_LAZY = {
    "Results": "srbench.results.folder",
    "check_method": "srbench.api.check_method",
    "explain": "srbench.api.explain",
    "fetch": "srbench.api.fetch",
    "upscale": "srbench.api.upscale",
    "compare": "srbench.gate.compare",
    "leaderboard": "srbench.report.leaderboard",
    "verdict": "srbench.report.verdict",
    "write_report": "srbench.report.page",
    "load": "srbench.results.folder",
    "run": "srbench.api.run",
    "score": "srbench.api.score",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'srbench' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
