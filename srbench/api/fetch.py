"""`srbench.fetch`: downloads data sets, and writes their LR images for other tools."""

import os
from pathlib import Path

from srbench.datasets.layouts import split_files
from srbench.degradations.chain import DEFAULT_DEGRADATION, Chain, parse_chain
from srbench.engine.request import AnyDatasets, Settings, resolve_datasets
from srbench.errors import InputError
from srbench.files import safe_name, user_path
from srbench.hookspecs import Dataset
from srbench.registry import installed


def fetch(
    datasets: AnyDatasets,
    *,
    lr: str | Path | None = None,
    scale: int = 4,
    degradation: str = DEFAULT_DEGRADATION,
) -> list[Path]:
    """Downloads data sets ahead of a run, and can write their LR images for another tool to upscale.

    Args:
        datasets: Names of data sets or paths of folders, as a list or as one string with commas.
        lr: A folder to write the LR images to, as `lr/DATASET/IMAGE.png`. No file is overwritten: one that
            exists with other pixels is an error.
        scale: The upscaling factor: 2, 3, 4 or 8.
        degradation: How the LR images are made, such as "blur:sigma=2+noise". It needs `lr`.

    Returns:
        One folder for each data set: that of its LR images if `lr` is given, and else that of its HR images.

    Raises:
        InputError: If a name is unknown, a download fails, or `lr` holds other images of the same names.

    Example:
        >>> import srbench
        >>> (folder,) = srbench.fetch("sample", lr="inputs", scale=4)
        >>> folder.as_posix(), sorted(path.name for path in folder.iterdir())
        ('inputs/sample', ['camera.png', 'chelsea.png', 'coffee.png'])
    """
    Settings(scale=scale)  # checks the scale
    registry = installed()
    chosen = resolve_datasets(datasets)
    chain = parse_chain(degradation, registry.degradations)
    if lr is not None:
        return _write_lr(chosen, chain, scale, user_path(lr))
    if chain.text != DEFAULT_DEGRADATION:
        raise InputError("--degradation applies only to the LR images that --lr writes. Add --lr DIR.")
    return [_hr_folder(dataset, scale) for dataset in chosen]


def _hr_folder(dataset: Dataset, scale: int) -> Path:
    hr_paths = [split_files(files)[0] for files in dataset.locate(scale).values()]
    return Path(os.path.commonpath([path.parent for path in hr_paths]))


def _write_lr(datasets: list[Dataset], chain: Chain, scale: int, root: Path) -> list[Path]:
    # Imported here, so that a plain download does not wait for torch to load.
    from srbench.datasets.imageset import open_image_sets
    from srbench.degradations.degrader import Degrader
    from srbench.images.pixels import pixel_hash, read_image, write_png
    from srbench.progress import track

    folders = []
    targets = {}
    for image_set in open_image_sets(datasets, Degrader(chain, scale), limit=None):
        folder = root / safe_name(image_set.aliases[0])
        folders.append(folder)
        for image in image_set.images:
            targets[folder / safe_name(f"{image.name}.png")] = image
    for path, image in targets.items():
        if path.exists() and pixel_hash(read_image(path)) != image.lr_sha256:
            raise InputError(f"{path} already exists, and holds a different image. Give --lr a new folder.")
    with track("writing LR") as show:
        for done, (path, image) in enumerate(targets.items()):
            show(done / len(targets), image.name)
            if not path.exists():
                lr, _ = image.read()
                write_png(path, lr)
    return folders
