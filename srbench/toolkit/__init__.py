"""Parts for method authors. This imports torch, so a plugin imports it from its loaders only."""

from srbench.cache.code import imports_hash, is_installed
from srbench.cache.tensors import state_hash
from srbench.devices import place
from srbench.files import sha256
from srbench.images.resize import Kernel, downscale, enlarge, resize
from srbench.images.tensors import quantize
from srbench.toolkit.adapter import adapt, copy_module
from srbench.toolkit.checkpoints import load_strictly, read_tensors
from srbench.toolkit.crops import CropSampler, make_pair, most_detailed
from srbench.toolkit.discriminator import Discriminator
from srbench.toolkit.fitting import FitRecipe, OwnCrops, fit_steps, recipe_origin
from srbench.toolkit.foreign import Reading, foreign_model
from srbench.toolkit.generator import FOLDING, Folded, Generator, fold_for_inference
from srbench.toolkit.layers import conv, conv_before_shuffle, favour_centre_, icnr_, shuffle_factors, zero_
from srbench.toolkit.luma import OnLuma, PreUpscaled
from srbench.toolkit.refine import BackProjected, Ensemble, back_project, flips_and_turns
from srbench.toolkit.soap import Soap
from srbench.toolkit.steps import (
    GraphedStep,
    Losses,
    adam,
    autocast,
    descend,
    fit_precision,
    set_rate,
    warm_then_decay,
)
from srbench.toolkit.vgg import Vgg, load_vgg
from srbench.toolkit.weights import read_card, shipped_weights, trained_model

__all__ = [
    "FOLDING",
    "BackProjected",
    "CropSampler",
    "Discriminator",
    "Ensemble",
    "FitRecipe",
    "Folded",
    "Generator",
    "GraphedStep",
    "Kernel",
    "Losses",
    "OnLuma",
    "OwnCrops",
    "PreUpscaled",
    "Reading",
    "Soap",
    "Vgg",
    "adam",
    "adapt",
    "autocast",
    "back_project",
    "conv",
    "conv_before_shuffle",
    "copy_module",
    "descend",
    "downscale",
    "enlarge",
    "favour_centre_",
    "fit_precision",
    "fit_steps",
    "flips_and_turns",
    "fold_for_inference",
    "foreign_model",
    "icnr_",
    "imports_hash",
    "is_installed",
    "load_strictly",
    "load_vgg",
    "make_pair",
    "most_detailed",
    "place",
    "quantize",
    "read_card",
    "read_tensors",
    "recipe_origin",
    "resize",
    "set_rate",
    "sha256",
    "shipped_weights",
    "shuffle_factors",
    "state_hash",
    "trained_model",
    "warm_then_decay",
    "zero_",
]
