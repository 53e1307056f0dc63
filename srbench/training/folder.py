"""The folder that `srbench train` writes, and resumes from."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from torch import nn

from srbench.errors import InputError
from srbench.files import atomic, read_json, refuse_foreign_files, write_json
from srbench.toolkit.weights import Card, save_weights
from srbench.training.curves import plot_curves

FORMAT = 1
MANIFEST, CHECKPOINT, WEIGHTS = "train.json", "checkpoint.pt", "weights.safetensors"
OTHER_FILES = {CHECKPOINT, WEIGHTS, "pixel.safetensors", "card.json", "curves.csv", "curves.png"}


@dataclass
class Position:
    """How far training has come."""

    stage: int = 0
    step: int = 0
    seconds: float = 0.0
    precisions: list[str] = field(default_factory=list)
    """Those that this stage has run in. Another machine may continue it."""
    finished_stages: list[dict[str, Any]] = field(default_factory=list)
    curves: list[tuple[str, int, str, float]] = field(default_factory=list)


class TrainingFolder:
    def __init__(self, path: Path, identity: dict[str, Any]) -> None:
        """Claims the folder for the training that `identity` describes."""
        self.path = path
        manifest = json.loads(json.dumps({"format": FORMAT, **identity}))
        refuse_foreign_files(path, MANIFEST, OTHER_FILES)
        if (path / MANIFEST).exists():
            stored = read_json(path / MANIFEST)
            differing = [key for key in manifest if stored.get(key) != manifest[key]]
            # A training that stopped before it saved anything leaves nothing to protect.
            saved = any((path / name).exists() for name in OTHER_FILES)
            if differing and (saved or stored.keys() != manifest.keys()):
                raise InputError(
                    f"{path} holds a different training (other {', '.join(differing)}). "
                    "Repeat its command to continue it, or give --out a new folder."
                )
        write_json(path / MANIFEST, manifest)

    @property
    def finished(self) -> bool:
        return (self.path / WEIGHTS).exists()

    def read_checkpoint(self) -> tuple[Position, dict[str, Any]] | None:
        if not (self.path / CHECKPOINT).exists():
            return None
        checkpoint = torch.load(self.path / CHECKPOINT, "cpu", weights_only=True)
        return Position(**checkpoint["position"]), checkpoint["states"]

    def write_checkpoint(self, position: Position, parts: dict[str, Any]) -> None:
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
