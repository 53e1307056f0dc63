"""What the built-in methods share. It may change in any release."""

from srbench.cache.code import imports_hash, is_installed
from srbench.cache.tensors import state_hash
from srbench.files import sha256
from srbench.toolkit.adapter import copy_module
from srbench.toolkit.refine import back_project, flips_and_turns
from srbench.toolkit.weights import read_card, shipped_weights
from srbench.training.crops import CropSampler, make_pair, most_detailed
from srbench.training.soap import Soap
from srbench.training.steps import (
    GraphedStep,
    Losses,
    adam,
    autocast,
    descend,
    fit_precision,
    set_rate,
    warm_then_decay,
)
from srbench_common.discriminator import Discriminator
from srbench_common.fitting import FitRecipe, OwnCrops, fit_steps, recipe_origin
from srbench_common.foreign import Reading, foreign_model
from srbench_common.generator import FOLDING, Folded, Generator, fold_for_inference
from srbench_common.layers import conv, conv_before_shuffle, favour_centre_, icnr_, shuffle_factors, zero_

__all__ = [
    "FOLDING",
    "CropSampler",
    "Discriminator",
    "FitRecipe",
    "Folded",
    "Generator",
    "GraphedStep",
    "Losses",
    "OwnCrops",
    "Reading",
    "Soap",
    "adam",
    "autocast",
    "back_project",
    "conv",
    "conv_before_shuffle",
    "copy_module",
    "descend",
    "favour_centre_",
    "fit_precision",
    "fit_steps",
    "flips_and_turns",
    "fold_for_inference",
    "foreign_model",
    "icnr_",
    "imports_hash",
    "is_installed",
    "make_pair",
    "most_detailed",
    "read_card",
    "recipe_origin",
    "set_rate",
    "sha256",
    "shipped_weights",
    "shuffle_factors",
    "state_hash",
    "warm_then_decay",
    "zero_",
]
