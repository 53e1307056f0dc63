"""Finds a standard test set in SRBENCH_DATA, or downloads it."""

import logging
import os
from pathlib import Path

from srbench.datasets.folders import images_below
from srbench.datasets.standard import StandardImage, standard_images
from srbench.errors import InputError
from srbench.files import cache_folder, sha256, user_path
from srbench.images.pixels import read_image
from srbench.report.progress import track

SELFEXSR = "https://raw.githubusercontent.com/jbhuang0604/SelfExSR/8f6dd8c1d20cb7e8792a7177b4f6fd677633f598"
TIMEOUT_S = 30


def locate_standard(dataset: str, scale: int) -> dict[str, Path]:
    # Cropping the x4 copy to a multiple of 8 gives the same pixels as cropping the original.
    images = [
        image for image in standard_images() if (image.dataset, image.scale) == (dataset, min(scale, 4))
    ]
    if folder := _local_folder(dataset):
        return _recognise(images, folder)
    return _download(images)


def _local_folder(dataset: str) -> Path | None:
    if not (setting := os.environ.get("SRBENCH_DATA")):
        return None
    root = user_path(setting)
    if not root.is_dir():
        raise InputError(
            f"SRBENCH_DATA is {root}, which is not a folder. Correct it, or unset it to download."
        )
    named = (path for path in [*sorted(root.iterdir()), root] if path.name.lower() == dataset.lower())
    return next(filter(Path.is_dir, named), None)


def _recognise(images: list[StandardImage], folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in images_below(folder):
        pixels = read_image(path)
        found |= {image.name: path for image in images if image.name not in found and image.matches(pixels)}
        if len(found) == len(images):
            return {image.name: found[image.name] for image in images}
    missing = ", ".join(image.name for image in images if image.name not in found)
    raise InputError(
        f"{folder} is not the standard {images[0].dataset}: no file there has the pixels of {missing}. "
        "Unset SRBENCH_DATA to download it, or give the folder's path to --datasets to score it as it is."
    )


def _download(images: list[StandardImage]) -> dict[str, Path]:
    dataset, scale = images[0].dataset, images[0].scale
    source = f"{(os.environ.get('SRBENCH_MIRROR') or SELFEXSR).rstrip('/')}/data/{dataset}/image_SRF_{scale}"
    paths = {
        image.name: cache_folder() / "datasets" / dataset / f"x{scale}" / f"{image.name}.png"
        for image in images
    }
    lacking = [
        (f"{source}/img_{number:03}_SRF_{scale}_HR.png", image)
        for number, image in enumerate(images, start=1)
        if not paths[image.name].exists() or sha256(paths[image.name]) != image.file_sha256
    ]
    if lacking:
        with track(f"downloading {dataset}") as show:
            for done, (url, image) in enumerate(lacking):
                show(done / len(lacking), image.name)
                _fetch(url, paths[image.name], image)
    return paths


def _fetch(url: str, path: Path, image: StandardImage) -> None:
    import pooch

    remedy = f"Put the {image.dataset} HR images in a folder DIR/{image.dataset} and set SRBENCH_DATA=DIR."
    pooch.get_logger().setLevel(logging.WARNING)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        downloader = pooch.HTTPDownloader(timeout=TIMEOUT_S)
        pooch.retrieve(url, f"sha256:{image.file_sha256}", path.name, path.parent, downloader=downloader)
    except OSError as error:
        raise InputError(f"Could not download {url} ({type(error).__name__}). {remedy}") from error
    except ValueError as error:
        raise InputError(f"{url} has the wrong checksum and was discarded. {remedy}") from error
