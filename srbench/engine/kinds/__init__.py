"""The three kinds of method: a network, a fit to each image, and saved images.

`load_method` picks the kind. The rest of srbench then uses only the interface of `LoadedMethod`.
"""

import torch

from srbench.degradations.degrader import Degrader
from srbench.engine.kinds.base import LoadedMethod
from srbench.engine.kinds.fit import PerImageFit
from srbench.engine.kinds.network import Network
from srbench.engine.kinds.saved_images import SavedImages
from srbench.engine.request import Settings
from srbench.engine.seeding import seeded
from srbench.errors import InputError
from srbench.hookspecs import Setup
from srbench.specs import MethodSpec


def load_method(
    spec: MethodSpec, settings: Settings, device: torch.device, degrader: Degrader | None = None
) -> LoadedMethod:
    """Calls the plugin's loader. The method learns how LR is made only if the user asked for that."""
    told_degrader = degrader if spec.common.told else None
    setup = Setup(settings.scale, device, told_degrader.on_batch if told_degrader else None)
    with seeded(device, settings.seeds[0]):
        model = spec.method.load(spec.options, setup)

    if spec.common.told and not (told_degrader and model.zero_shot and model.zero_shot.can_be_told):
        raise InputError(
            "told=true needs a zero-shot method that can use the degradation, in a run that makes its own "
            f"LR images. Remove it from {spec.method.name}."
        )
    if model.saved_outputs:
        return SavedImages(spec, model, settings, model.saved_outputs)
    if model.zero_shot:
        return PerImageFit(spec, model, settings, device, model.zero_shot, told_degrader)
    return Network(spec, model, settings, device)
