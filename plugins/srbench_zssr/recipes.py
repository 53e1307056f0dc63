"""Every number that decides a fit. `quick` was tuned on DIV2K's 0991-1000, never on a test set."""

from dataclasses import dataclass, replace
from typing import Literal

from srbench_common import FitRecipe
from srbench_zssr.options import Options


@dataclass(frozen=True, kw_only=True)
class Recipe(FitRecipe):
    stages: int
    """How many scales lead up to the full one. Each takes `steps`, and its output joins the HR images."""
    in_hops: bool
    """Whether the network learns x2 and is applied until the scale is reached."""
    optimizer: Literal["adam", "soap"]
    schedule: Literal["plateau", "linear"]
    ensemble: Literal["median", "mean"]
    back_projections: int
    noise: float = 0.0
    """The deviation, in levels, of the noise that is added to each LR crop."""


PAPER = Recipe(
    rescales=(0.5, 1.0, 11),
    draw_by_area=True,
    crop=128,
    batch=1,
    collage=False,
    steps=3000,
    steps_grow=False,
    rate=1e-3,
    stages=6,
    in_hops=False,
    optimizer="adam",
    schedule="plateau",
    ensemble="median",
    back_projections=10,
)
QUICK = Recipe(
    rescales=(1.0, 2.5, 8),
    warps=24,
    draw_by_area=False,
    crop=48,
    batch=1,
    collage=True,
    steps=850,
    steps_grow=True,
    rate=2e-3,
    stages=1,
    in_hops=True,
    optimizer="soap",
    schedule="linear",
    ensemble="mean",
    back_projections=10,
)


def resolve(options: Options, *, told: bool) -> Recipe:
    recipe = PAPER if options.recipe == "paper" else QUICK
    recipe = replace(
        recipe,
        steps=options.steps or recipe.steps,
        steps_grow=recipe.steps_grow and options.steps is None,
        noise=options.noise,
    )
    if told:  # the degradation is known at the full scale only
        recipe = replace(recipe, stages=1, in_hops=False)
    # Back-projection assumes clean bicubic LR. It would put the blur or the noise back.
    return replace(recipe, back_projections=0) if told or options.noise else recipe
