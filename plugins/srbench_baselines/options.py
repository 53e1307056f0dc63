"""The baselines' options. docs/methods.md describes them."""

from dataclasses import dataclass
from pathlib import Path

MAX_BLOCKS = 256
MAX_WIDTH = 1024


@dataclass(frozen=True)
class Options:
    weights: Path | None = None


@dataclass(frozen=True)
class FsrcnnOptions(Options):
    fold: bool = True


@dataclass(frozen=True)
class ResNetOptions(Options):
    blocks: int = 8
    fold: bool = True

    def __post_init__(self) -> None:
        _require_within("blocks", self.blocks, MAX_BLOCKS)


@dataclass(frozen=True)
class EdsrOptions(Options):
    blocks: int = 16
    width: int = 64

    def __post_init__(self) -> None:
        _require_within("blocks", self.blocks, MAX_BLOCKS)
        _require_within("width", self.width, MAX_WIDTH)


def _require_within(name: str, value: int, limit: int) -> None:
    if not 1 <= value <= limit:
        raise ValueError(f"{name} must be from 1 to {limit}.")
