"""Builds UMGSR's `Model`. VGG is loaded here, so that no fit has to wait for it."""

import math
from dataclasses import asdict

from srbench import InputError, Model, Setup, ZeroShot
from srbench.toolkit import Vgg, load_vgg
from srbench_common import fit_precision, recipe_origin
from srbench_umgsr.fit import Fitter
from srbench_umgsr.options import Options
from srbench_umgsr.recipes import resolve

# VGG's deepest layer in use needs 16 px, since four poolings come before it. At x3, a crop is also rounded
# down to a multiple of 3.
SMALLEST_CROP = 18


def load_model(options: Options, setup: Setup) -> Model:
    recipe = resolve(options)
    vgg = _load_vgg(recipe.vgg, options, setup) if recipe.uses_vgg else None
    fitter = Fitter(
        scale=setup.scale, two_step=options.arch == "two-step", recipe=recipe, vgg=vgg, degrade=setup.degrade
    )
    return Model(
        network=fitter.new_network(),
        origin=recipe_origin(options),
        training_data="the input image",
        zero_shot=ZeroShot(
            fit=fitter,
            steps=recipe.steps_for,
            min_size=math.ceil(SMALLEST_CROP / recipe.rescales[0]),
            can_be_told=True,
        ),
        card={
            "recipe": asdict(recipe),
            "vgg_sha256": vgg.sha256() if vgg else None,
            "fit_precision": fit_precision(setup.device),
        },
        self_contained=True,
    )


def _load_vgg(depth: int, options: Options, setup: Setup) -> Vgg:
    try:
        return load_vgg(depth, setup.device, options.vgg_weights)
    except InputError as error:
        raise InputError(
            f"{error} To give umgsr a file of VGG weights, use vgg_weights=FILE, with vgg=16 or vgg=19."
        ) from error
