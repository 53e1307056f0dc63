"""The code that srbench's built-in methods share.

A built-in method imports only from `srbench`, `srbench.toolkit` and this package, which alone may reach into
srbench's internals. Unlike the toolkit, this package may change in any release.
"""

from srbench.cache.code import digest, imports_hash, is_installed
from srbench.cache.tensors import state_hash
from srbench.datasets.folders import folders_below, images_and_subfolders
from srbench.datasets.layouts import scale_in
from srbench.errors import short_list
from srbench.files import STARTED_NS, sha256
from srbench.toolkit.adapter import copy_module
from srbench.toolkit.refine import back_project, flips_and_turns
from srbench.toolkit.weights import read_card
from srbench.training.crops import make_pair
from srbench.training.soap import Soap
from srbench.training.steps import (
    GraphedStep,
    Losses,
    adam,
    autocast,
    descend,
    fit_precision,
    warm_then_decay,
)
from srbench_common.discriminator import Discriminator
from srbench_common.fitting import FitRecipe, fit_steps, recipe_origin
from srbench_common.generator import FOLDING_DESCRIPTION, FoldedGenerator, Generator, fold_for_inference
from srbench_common.input_crops import InputCrops
from srbench_common.layers import conv, favour_centre_, icnr_, shuffle_factors, zero_
from srbench_common.third_party import Candidate, third_party_model
from srbench_common.trained import refuse_weights_option, shipped_weights, with_file_in_origin

__all__ = [  # noqa: RUF022 (grouped by purpose, not sorted)
    # Layers, and ways to initialise them
    "conv",
    "favour_centre_",
    "icnr_",
    "shuffle_factors",
    "zero_",
    # SRGAN's two networks, and a faster form of its generator
    "Discriminator",
    "Generator",
    "FoldedGenerator",
    "FOLDING_DESCRIPTION",
    "fold_for_inference",
    # Weights that `srbench train` wrote
    "read_card",
    "refuse_weights_option",
    "shipped_weights",
    "with_file_in_origin",
    # Weights that other code wrote
    "Candidate",
    "third_party_model",
    # Fitting a network to one image
    "FitRecipe",
    "InputCrops",
    "fit_steps",
    "make_pair",
    "recipe_origin",
    # One optimisation step
    "GraphedStep",
    "Losses",
    "Soap",
    "adam",
    "autocast",
    "descend",
    "fit_precision",
    "warm_then_decay",
    # Improving an upscaled image
    "back_project",
    "flips_and_turns",
    # Copying and identifying the user's own models
    "STARTED_NS",
    "copy_module",
    "digest",
    "imports_hash",
    "is_installed",
    "sha256",
    "state_hash",
    # Finding images that another tool saved
    "images_and_subfolders",
    "folders_below",
    "scale_in",
    "short_list",
]
