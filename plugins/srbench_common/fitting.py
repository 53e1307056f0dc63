"""What the zero-shot methods share: the base of their recipes, and the loop that fits a network."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any

from torch import Tensor
from torch.optim import Optimizer

from srbench import ReportStep
from srbench.training.soap import Soap
from srbench.training.steps import GraphedStep, set_rate

# With `steps_grow`, an input larger than this area gets more steps, up to this many times as many.
BASE_AREA = 128 * 128
MAX_STEP_GROWTH = 4


@dataclass(frozen=True, kw_only=True)
class FitRecipe:
    """The settings that every zero-shot method has. The names of the fields are stored in run.json."""

    rescales: tuple[float, float, int]
    """Crops are cut from rescaled copies of the input: the smallest factor, the largest, and how many."""
    warps: int = 0
    """The number of further copies, each also rotated by a random angle and slightly stretched."""
    draw_by_area: bool
    """Whether a copy is chosen in proportion to its area. Otherwise all are equally likely."""
    crop: int
    """The side of an HR crop, in pixels."""
    batch: int
    collage: bool
    """Whether each crop is recoloured and partly covered with another crop."""
    steps: int
    steps_grow: bool
    """Whether a large input gets more steps, in proportion to its side."""
    rate: float
    """The peak learning rate."""

    def steps_for(self, height: int, width: int) -> int:
        """The number of steps for an input of this size."""
        if not self.steps_grow:
            return self.steps
        growth = (height * width / BASE_AREA) ** 0.5
        return round(self.steps * min(max(growth, 1), MAX_STEP_GROWTH))


def fit_steps(
    optimizer: Optimizer,
    rates: Iterable[float],
    updates: Sequence[GraphedStep],
    draw_pair: Callable[[], tuple[Tensor, Tensor]],
    report: ReportStep,
    steps_done: int = 0,
) -> None:
    """Takes one step for each learning rate in `rates`.

    A step draws an (input, target) pair and passes it to the next of `updates`, which take turns.
    `steps_done` counts the steps of earlier stages, so that the reported step numbers carry on from them.
    """
    for index, (rate, update) in enumerate(zip(rates, cycle(updates)), start=steps_done):
        set_rate(optimizer, rate)
        losses = update(*draw_pair())
        report(index + 1, losses)
        if isinstance(optimizer, Soap):
            optimizer.refresh_bases(index)


def recipe_origin(options: Any) -> str:
    """The `Model.origin` for options that have the fields `recipe` and `steps`.

    A label hides a method's options in the tables, so the origin must say when the recipe was changed.
    """
    unchanged = type(options)(recipe=options.recipe)
    if options == unchanged:
        return f"{options.recipe} recipe"
    if options == replace(unchanged, steps=options.steps):
        return f"{options.recipe} recipe, {options.steps} steps"
    return f"{options.recipe} recipe, changed"
