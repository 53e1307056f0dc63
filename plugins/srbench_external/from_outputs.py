"""`outputs:` scores images that another tool made."""

from pathlib import Path

from torch import nn

from srbench import DatasetListing, InputError, Model, SavedOutputs, Setup
from srbench_external.options import OutputsOptions
from srbench_external.output_files import find_output_files


def load_model(options: OutputsOptions, setup: Setup) -> Model:
    folder = options.path
    assert folder
    if not folder.is_dir():
        raise InputError(f"There is no folder at {folder}. Check the path.")

    def locate(dataset: DatasetListing) -> dict[str, Path]:
        if dataset.degradation != "bicubic" and not options.same_lr:
            raise InputError(
                f"The images in {folder} count as made from bicubic LR, but {dataset.name}'s LR is "
                f"{dataset.degradation}. Make them from what `srbench fetch --lr` writes, "
                "and add same_lr=true."
            )
        return find_output_files(folder, dataset)

    return Model(
        network=nn.Identity(),
        origin=f"images in {'/'.join(folder.parts[-2:]) or folder.resolve().name}",
        training_data="unknown",
        saved_outputs=SavedOutputs(locate=locate),
    )
