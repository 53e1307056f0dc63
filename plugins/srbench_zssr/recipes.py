"""The recipes, which hold the settings of a fit.

`paper` follows the paper. `quick` is srbench's own. It was tuned on DIV2K's images 0991-1000, and never on a
test set. The names of the fields are stored in run.json.
"""

from dataclasses import dataclass, replace
from typing import Literal

from srbench_common import FitRecipe
from srbench_zssr.options import Options


@dataclass(frozen=True, kw_only=True)
class Recipe(FitRecipe):
    stages: int
    """The number of growing scales that are fitted, up to the full one. Each takes `steps` steps, and its
    output is added to the training images."""
    in_hops: bool
    """Whether the network learns x2, and is applied repeatedly until the scale is reached."""
    optimizer: Literal["adam", "soap"]
    schedule: Literal["plateau", "linear"]
    """How the learning rate falls."""
    ensemble: Literal["median", "mean"]
    """How the outputs for the eight flips and rotations are combined."""
    back_projections: int
    noise: float = 0.0
    """The standard deviation, on the 0..255 scale, of the noise that is added to each LR crop."""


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
    """The recipe that the options name, with their changes applied. `told` is the option `told=true`."""
    recipe = PAPER if options.recipe == "paper" else QUICK
    recipe = replace(
        recipe,
        steps=options.steps or recipe.steps,
        steps_grow=recipe.steps_grow and options.steps is None,
        noise=options.noise,
    )
    if told:
        # The run's degradation makes LR at the full scale only, so no smaller scale can be fitted.
        recipe = replace(recipe, stages=1, in_hops=False)
    if told or options.noise:
        # Back-projection assumes clean bicubic LR. It would put the blur or the noise back.
        recipe = replace(recipe, back_projections=0)
    return recipe
