"""The options of the methods that run the user's own work."""

from dataclasses import dataclass
from pathlib import Path

from srbench import Conventions


@dataclass(frozen=True)
class CheckpointOptions:
    path: Path | None = None


@dataclass(frozen=True)
class OutputsOptions:
    path: Path | None = None
    same_lr: bool = False


@dataclass(frozen=True)
class PythonOptions(Conventions):
    factory: str | None = None
    weights: Path | None = None


@dataclass(frozen=True)
class OnnxOptions(Conventions):
    path: Path | None = None
