"""The recipes, which hold the settings of a fit.

`paper` follows the paper. `quick` is srbench's own. It was tuned on DIV2K's images 0991-1000, and never on a
test set. The names of the fields are stored in run.json.
"""

from dataclasses import dataclass, replace
from typing import Literal

from srbench_common import FitRecipe
from srbench_umgsr.options import Options


@dataclass(frozen=True, kw_only=True)
class Recipe(FitRecipe):
    bicubic_skip: bool
    """Whether the output is added to the bicubic upscale. The network then starts as bicubic and has no
    tanh. Otherwise its weights start as N(0, 0.02)."""
    schedule: Literal["halving", "linear"]
    """How the learning rate falls."""
    betas: tuple[float, float]
    """Adam's decay rates."""
    # A term of the loss whose weight is 0 is left out.
    mse_weight: float = 1.0
    perceptual_weight: float
    gram_weight: float
    vgg: int
    """VGG's depth."""
    vgg_input: int | None
    """The side to which crops are resized for VGG. With None, they keep their size."""
    vgg_every: int
    """The VGG terms are computed on one step in this many, since they cost more than the network itself."""
    layers: str
    """Which VGG layers the perceptual term compares. See `perceptual_mix`."""
    pyramid: str = "features"
    """Whether the multi-gram term's pyramid halves the "features" or the "image"."""

    @property
    def uses_vgg(self) -> bool:
        return bool(self.perceptual_weight or self.gram_weight)

    @property
    def perceptual_mix(self) -> dict[str, float]:
        """The VGG layers of the perceptual term, each with its share of the term."""
        last = "relu5_4" if self.vgg == 19 else "relu5_3"
        mixes = {
            "last": {last: 1.0},
            "mix": {"relu2_2": 0.3, "relu4_3": 0.7},
            "all": {"relu2_2": 0.25, "relu3_2": 0.25, "relu4_3": 0.25, last: 0.25},
        }
        return mixes[self.layers]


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
    """The recipe that the options name, with their changes applied."""
    recipe = PAPER if options.recipe == "paper" else QUICK
    terms = options.terms
    perceptual_weight = options.perceptual_weight or recipe.perceptual_weight
    gram_weight = options.gram_weight or recipe.gram_weight
    return replace(
        recipe,
        steps=options.steps or recipe.steps,
        steps_grow=recipe.steps_grow and options.steps is None,
        mse_weight=1.0 if "mse" in terms else 0.0,
        perceptual_weight=perceptual_weight if "perceptual" in terms else 0.0,
        gram_weight=gram_weight if "gram" in terms else 0.0,
        vgg=options.vgg or recipe.vgg,
        # Without MSE, a step that skipped the VGG terms would have no loss at all.
        vgg_every=recipe.vgg_every if "mse" in terms else 1,
        layers=options.layers or recipe.layers,
        pyramid=options.pyramid,
    )
