"""Every number that decides a fit. `quick` was tuned on DIV2K's 0991-1000, never on a test set."""

from dataclasses import dataclass, replace
from typing import Literal

from srbench_common import FitRecipe
from srbench_umgsr.options import Options


@dataclass(frozen=True, kw_only=True)
class Recipe(FitRecipe):
    bicubic_skip: bool
    """With the skip the network starts as bicubic and has no tanh. Without, weights start as N(0, 0.02)."""
    schedule: Literal["halving", "linear"]
    betas: tuple[float, float]
    # Loss. A term with weight 0 is left out.
    mse_weight: float = 1.0
    perceptual_weight: float
    gram_weight: float
    vgg: int
    vgg_input: int | None
    """The side that crops are resized to for VGG."""
    vgg_every: int
    """The VGG terms join every so many steps, since they cost more than the network does."""
    layers: str
    pyramid: str = "features"

    @property
    def uses_vgg(self) -> bool:
        return bool(self.perceptual_weight or self.gram_weight)

    @property
    def perceptual_mix(self) -> dict[str, float]:
        last = "relu5_4" if self.vgg == 19 else "relu5_3"
        return {
            "last": {last: 1.0},
            "mix": {"relu2_2": 0.3, "relu4_3": 0.7},
            "all": dict.fromkeys(["relu2_2", "relu3_2", "relu4_3", last], 0.25),
        }[self.layers]


PAPER = Recipe(
    rescales=(0.5, 1.0, 126),
    draw_by_area=False,
    crop=120,
    batch=16,
    collage=False,
    bicubic_skip=False,
    steps=4000,
    steps_grow=False,
    rate=1e-3,
    schedule="halving",
    betas=(0.9, 0.999),
    perceptual_weight=2e-6,
    gram_weight=2e-6,
    vgg=19,
    vgg_input=224,
    vgg_every=1,
    layers="last",
)
QUICK = Recipe(
    rescales=(1.0, 2.0, 8),
    draw_by_area=True,
    crop=64,
    batch=1,
    collage=True,
    bicubic_skip=True,
    steps=400,
    steps_grow=True,
    rate=1e-3,
    schedule="linear",
    betas=(0.9, 0.99),
    perceptual_weight=1.2e-6,
    gram_weight=2.5e-7,
    vgg=16,
    vgg_input=None,
    vgg_every=4,
    layers="mix",
)


def resolve(options: Options) -> Recipe:
    recipe = PAPER if options.recipe == "paper" else QUICK
    terms = options.terms
    return replace(
        recipe,
        steps=options.steps or recipe.steps,
        steps_grow=recipe.steps_grow and options.steps is None,
        mse_weight=float("mse" in terms),
        perceptual_weight=("perceptual" in terms) * (options.perceptual_weight or recipe.perceptual_weight),
        gram_weight=("gram" in terms) * (options.gram_weight or recipe.gram_weight),
        vgg=options.vgg or recipe.vgg,
        vgg_every=recipe.vgg_every if "mse" in terms else 1,
        layers=options.layers or recipe.layers,
        pyramid=options.pyramid,
    )
