"""Parts for method authors. This imports torch, so a plugin imports it from its loaders only."""

from srbench.devices import place
from srbench.images.resize import Kernel, downscale, resize
from srbench.images.tensors import quantize
from srbench.toolkit.crops import CropSampler, make_pair, most_detailed
from srbench.toolkit.layers import conv, conv_before_shuffle, icnr_, shuffle_factors, zero_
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
from srbench.toolkit.weights import trained_model

__all__ = [
    "CropSampler",
    "GraphedStep",
    "Kernel",
    "Losses",
    "Vgg",
    "adam",
    "autocast",
    "conv",
    "conv_before_shuffle",
    "descend",
    "downscale",
    "fit_precision",
    "icnr_",
    "load_vgg",
    "make_pair",
    "most_detailed",
    "place",
    "quantize",
    "resize",
    "set_rate",
    "shuffle_factors",
    "trained_model",
    "warm_then_decay",
    "zero_",
]
