"""`srbench.fetch`: downloads data sets, and writes out their LR for other tools."""

import os
from pathlib import Path

from srbench.degradations.chain import DEFAULT, parse_chain
from srbench.engine.request import AnyDatasets, Settings, resolve_datasets
from srbench.errors import InputError
from srbench.files import safe_name, user_path
from srbench.hookspecs import Dataset
from srbench.registry import installed


def fetch(
    datasets: AnyDatasets, *, lr: str | Path | None = None, scale: int = 4, degradation: str = DEFAULT
) -> list[Path]:
    """Returns each set's HR folder. Given `lr`, writes `lr/DATASET/IMAGE.png` and returns those folders."""
    settings, registry = Settings(scale=scale), installed()
    chosen, chain = resolve_datasets(datasets, registry), parse_chain(degradation, registry.degradations)
    if lr is None:
        if chain.text != DEFAULT:
            raise InputError("--degradation shapes only the LR that is written out. Add --lr DIR.")
        return [_hr_folder(dataset, settings.scale) for dataset in chosen]

    from srbench.datasets.imageset import open_image_sets
    from srbench.degradations.degrader import Degrader
    from srbench.images.pixels import pixel_hash, read_image, write_png
    from srbench.progress import track

    image_sets = open_image_sets(chosen, Degrader(chain, scale), limit=None)
    folders = [user_path(lr) / safe_name(image_set.aliases[0]) for image_set in image_sets]
    targets = {
        folder / safe_name(f"{image.name}.png"): image
        for folder, image_set in zip(folders, image_sets, strict=True)
        for image in image_set.images
    }
    for path, image in targets.items():
        if path.exists() and pixel_hash(read_image(path)) != image.lr_sha256:
            raise InputError(f"{path} exists, and is not this LR. Give --lr a new folder.")
    with track("writing LR") as show:
        for done, (path, image) in enumerate(targets.items()):
            show(done / len(targets), image.name)
            if not path.exists():
                write_png(path, image.read()[0])
    return folders


def _hr_folder(dataset: Dataset, scale: int) -> Path:
    files = dataset.locate(scale).values()
    return Path(os.path.commonpath([(each[0] if isinstance(each, tuple) else each).parent for each in files]))
