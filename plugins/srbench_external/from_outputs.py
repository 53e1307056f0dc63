"""`outputs:` scores images that another tool made."""

from torch import nn

from srbench import InputError, Model, SavedOutputs, Setup
from srbench_external.options import OutputsOptions


def load_model(options: OutputsOptions, setup: Setup) -> Model:
    assert options.path
    if not options.path.is_dir():
        raise InputError(f"There is no folder at {options.path}. Check the path.")
    return Model(
        network=nn.Identity(),
        origin=f"images in {'/'.join(options.path.parts[-2:]) or options.path.resolve().name}",
        training_data="unknown",
        opaque=True,
        saved_outputs=SavedOutputs(folder=options.path, same_lr=options.same_lr),
    )
