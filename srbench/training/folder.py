"""The folder that `srbench train` writes, and resumes from."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from torch import nn

from srbench.errors import InputError
from srbench.files import atomic, read_json, require_own_folder, write_json
from srbench.toolkit.weights import Card, save_weights
from srbench.training.curves import plot_curves

FORMAT = 1
MANIFEST = "train.json"
CHECKPOINT = "checkpoint.pt"
WEIGHTS = "weights.safetensors"
OUTPUT_FILES = {CHECKPOINT, WEIGHTS, "pixel.safetensors", "card.json", "curves.csv", "curves.png"}


@dataclass
class Position:
    """How far training has come. A checkpoint stores these fields by name."""

    stage: int = 0
    """The index of the current stage."""
    step: int = 0
    """The number of steps done in the current stage."""
    seconds: float = 0.0
    """The time spent in the current stage."""
    precisions: list[str] = field(default_factory=list)
    """The precisions that the current stage has run in. They can differ if another machine continued it."""
    finished_stages: list[dict[str, Any]] = field(default_factory=list)
    """The card's entry for each finished stage."""
    curves: list[tuple[str, int, str, float]] = field(default_factory=list)
    """The rows of curves.csv: stage, step, series and value."""


class TrainingFolder:
    def __init__(self, path: Path, identity: dict[str, Any]) -> None:
        """Prepares the folder for the training that `identity` describes, unless it holds another one."""
        self.path = path
        # The round trip through JSON makes it comparable with a stored manifest: tuples become lists.
        manifest = json.loads(json.dumps({"format": FORMAT, **identity}))
        require_own_folder(path, MANIFEST, OUTPUT_FILES)
        if (path / MANIFEST).exists():
            self._refuse_other_training(manifest)
        write_json(path / MANIFEST, manifest)

    def _refuse_other_training(self, manifest: dict[str, Any]) -> None:
        stored = read_json(self.path / MANIFEST)
        differing = [key for key in manifest if stored.get(key) != manifest[key]]
        if not differing:
            return
        written_by_srbench = stored.keys() == manifest.keys()
        has_output = any((self.path / name).exists() for name in OUTPUT_FILES)
        if written_by_srbench and not has_output:
            return  # that training stopped before it saved anything, so nothing is lost
        raise InputError(
            f"{self.path} holds a different training (it differs in: {', '.join(differing)}). "
            "Repeat its command to continue it, or give --out a new folder."
        )

    @property
    def finished(self) -> bool:
        return (self.path / WEIGHTS).exists()

    def read_checkpoint(self) -> tuple[Position, dict[str, Any]] | None:
        """The position, and the state dict of each saved part. None if there is no checkpoint."""
        if not (self.path / CHECKPOINT).exists():
            return None
        checkpoint = torch.load(self.path / CHECKPOINT, "cpu", weights_only=True)
        return Position(**checkpoint["position"]), checkpoint["states"]

    def write_checkpoint(self, position: Position, parts: dict[str, Any]) -> None:
        """`parts` holds the modules and optimisers to save, by name."""
        states = {name: part.state_dict() for name, part in parts.items()}
        with atomic(self.path / CHECKPOINT) as draft:
            torch.save({"position": asdict(position), "states": states}, draft)
        with atomic(self.path / "curves.csv") as draft:
            _curves(position).to_csv(draft, index=False)

    def write_pixel_weights(self, network: nn.Module, card: Card) -> None:
        save_weights(self.path / "pixel.safetensors", network, card)

    def finish(self, position: Position, network: nn.Module, card: Card) -> None:
        plot_curves(_curves(position), self.path / "curves.png")
        write_json(self.path / "card.json", asdict(card))
        save_weights(self.path / WEIGHTS, network, card)
        (self.path / CHECKPOINT).unlink()


def _curves(position: Position) -> pd.DataFrame:
    return pd.DataFrame(position.curves, columns=["stage", "step", "series", "value"])
