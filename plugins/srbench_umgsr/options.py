"""The options of `umgsr`, which docs/methods.md describes. An unset one takes the recipe's value."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Options:
    recipe: Literal["quick", "paper"] = "quick"
    arch: Literal["two-step", "ressr"] = "two-step"
    loss: Literal["total", "mse", "perceptual", "gram", "mse+perceptual"] = "total"
    layers: Literal["last", "mix", "all"] | None = None
    pyramid: Literal["features", "image"] = "features"
    vgg: Literal[16, 19] | None = None
    vgg_weights: Path | None = None
    steps: int | None = None
    perceptual_weight: float | None = None
    gram_weight: float | None = None

    def __post_init__(self) -> None:
        for name in ("steps", "perceptual_weight", "gram_weight"):
            value = getattr(self, name)
            if value is not None and value <= 0:
                raise ValueError(f"{name} must be above 0.")
        for term, weight in (("perceptual", self.perceptual_weight), ("gram", self.gram_weight)):
            if weight and term not in self.terms:
                raise ValueError(f"loss={self.loss} has no {term} term. Leave out {term}_weight.")

    @property
    def terms(self) -> set[str]:
        """The terms that `loss` names."""
        if self.loss == "total":
            return {"mse", "perceptual", "gram"}
        return set(self.loss.split("+"))
