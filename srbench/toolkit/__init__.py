"""Parts that any author of a method may need. docs/toolkit.md describes them.

Importing this package imports torch. A plugin should therefore import it inside its loaders, so that
`srbench list` stays quick.
"""

from srbench.devices import place
from srbench.images.resize import Kernel, downscale, enlarge, resize
from srbench.images.tensors import quantize
from srbench.toolkit.adapter import adapt
from srbench.toolkit.checkpoints import load_strictly, read_tensors
from srbench.toolkit.luma import OnLuma, PreUpscaled
from srbench.toolkit.refine import BackProjected, Ensemble
from srbench.toolkit.vgg import Vgg, load_vgg
from srbench.toolkit.weights import trained_model

__all__ = [
    "BackProjected",
    "Ensemble",
    "Kernel",
    "OnLuma",
    "PreUpscaled",
    "Vgg",
    "adapt",
    "downscale",
    "enlarge",
    "load_strictly",
    "load_vgg",
    "place",
    "quantize",
    "read_tensors",
    "resize",
    "trained_model",
]
