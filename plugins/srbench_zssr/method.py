"""Builds ZSSR's `Model`."""

import math
from dataclasses import asdict

from srbench import Model, Setup, ZeroShot
from srbench_common import fit_precision, recipe_origin
from srbench_zssr.fit import Fitter
from srbench_zssr.network import Zssr
from srbench_zssr.options import Options
from srbench_zssr.recipes import resolve

SMALLEST_CROP = 8


def load_model(options: Options, setup: Setup) -> Model:
    recipe = resolve(options, told=setup.degrade is not None)
    network = Zssr(setup.scale, recipe)
    return Model(
        network=network,
        origin=recipe_origin(options),
        training_data="the input image",
        zero_shot=ZeroShot(
            fit=Fitter(setup.scale, recipe, setup.degrade),
            steps=lambda height, width: recipe.stages * recipe.steps_for(height, width),
            min_size=math.ceil(max(SMALLEST_CROP, setup.scale) / recipe.rescales[0]),
            can_be_told=True,
        ),
        card={"recipe": asdict(recipe), "fit_precision": fit_precision(setup.device)},
        self_contained=True,
    )
