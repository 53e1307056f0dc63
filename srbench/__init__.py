"""Benchmark single-image super-resolution methods, all measured the same way."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from srbench.conventions import Conventions
from srbench.errors import InputError
from srbench.hookspecs import (
    Adversary,
    Dataset,
    Degradation,
    Degrade,
    DegradeStep,
    Method,
    Metric,
    Model,
    NoOptions,
    Published,
    ReportStep,
    SavedOutputs,
    Setup,
    Trainee,
    ZeroShot,
    hookimpl,
)
from srbench.runner.wrap import wrap

if TYPE_CHECKING:
    from srbench.metrics.protocols import Pair
    from srbench.report.leaderboard import leaderboard
    from srbench.report.page import write_report
    from srbench.report.verdict import verdict
    from srbench.results.folder import Results, load
    from srbench.results.gate import compare
    from srbench.runner.api import run
    from srbench.runner.conformance import check_method
    from srbench.runner.explain import explain
    from srbench.runner.fetch import fetch
    from srbench.runner.score import score
    from srbench.runner.upscale import upscale

__all__ = [
    "Adversary",
    "Conventions",
    "Dataset",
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
    "Pair": "srbench.metrics.protocols",
    "Results": "srbench.results.folder",
    "check_method": "srbench.runner.conformance",
    "explain": "srbench.runner.explain",
    "fetch": "srbench.runner.fetch",
    "upscale": "srbench.runner.upscale",
    "compare": "srbench.results.gate",
    "leaderboard": "srbench.report.leaderboard",
    "verdict": "srbench.report.verdict",
    "write_report": "srbench.report.page",
    "load": "srbench.results.folder",
    "run": "srbench.runner.api",
    "score": "srbench.runner.score",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'srbench' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
