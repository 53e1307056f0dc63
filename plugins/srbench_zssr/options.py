"""The options of `zssr`. docs/methods.md describes them."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Options:
    recipe: Literal["quick", "paper"] = "quick"
    steps: int | None = None
    noise: float = 0.0

    def __post_init__(self) -> None:
        if self.steps is not None and self.steps <= 0:
            raise ValueError("steps must be above 0.")
        if not 0 <= self.noise <= 255:
            raise ValueError("noise must be from 0 to 255. It is a standard deviation on that scale.")
