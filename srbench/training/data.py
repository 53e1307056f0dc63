"""Reads the folder of training images, and holds some of them out for validation."""

import hashlib
import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from srbench.datasets.folders import existing_folder, images_below
from srbench.datasets.layouts import lr_copies
from srbench.datasets.standard import find_standard_image
from srbench.errors import InputError
from srbench.hookspecs import Pixels
from srbench.images.pixels import crop_to_scale, pixel_hash, read_image
from srbench.training.settings import TrainSettings

log = logging.getLogger(__name__)

# DIV2K's images 0991-1000. All shipped weights were validated on them.
DIV2K_HOLDOUT = [f"{number:04}" for number in range(991, 1001)]
MAX_DEFAULT_HOLDOUT = 10
# Validation runs often, so it scores only the middle of a large image.
MAX_VALIDATION_SIDE = 512
MIN_VALIDATION_SIDE = 32


@dataclass(frozen=True)
class TrainingData:
    training: list[Pixels]
    validation: list[Pixels]
    description: dict[str, Any]
    """What the card says about the data."""


def load_training_data(settings: TrainSettings, crop_side: int) -> TrainingData:
    """`crop_side` is the side of the largest HR crop that any stage will cut."""
    folder = existing_folder(settings.data)
    paths = _hr_images(folder)
    held_out = _choose_held_out(paths, settings.holdout)
    if len(held_out) >= len(paths):
        raise InputError(
            f"{folder} holds {len(paths)} images, and none is left for training once the validation images "
            "are held out. Add more images."
        )
    with ThreadPoolExecutor() as pool:
        images = dict(zip(paths, pool.map(_read_unless_test_image, paths), strict=True))

    # Pixels are compared, not paths, so that a copy of a validation image is not trained on either.
    hashes = {path: pixel_hash(pixels) for path, pixels in images.items()}
    validation_hashes = {hashes[path] for path in held_out}
    candidates = [path for path in paths if hashes[path] not in validation_hashes]
    training = [path for path in candidates if min(images[path].shape[:2]) >= crop_side]
    if not training:
        raise InputError(
            f"No training image in {folder} is large enough for an HR crop of {crop_side} px. "
            "Give a smaller --crop."
        )
    if too_small := len(candidates) - len(training):
        log.info("%d images are under %d px on a side and are left out.", too_small, crop_side)

    fingerprint = hashlib.sha256("".join(hashes[path] for path in training).encode()).hexdigest()
    return TrainingData(
        training=[images[path] for path in training],
        validation=[_validation_crop(images[path], path, settings.scale) for path in held_out],
        description={
            "name": settings.data_name or folder.resolve().name,
            "terms": settings.data_terms,
            "images": len(training),
            "fingerprint": fingerprint,
            "validation_images": [path.name for path in held_out],
        },
    )


def _hr_images(folder: Path) -> list[Path]:
    paths = images_below(folder)
    copies = lr_copies(folder, paths)
    if copies:
        log.info(
            "%d images, such as %s, are LR copies of other images and are left out.",
            len(copies),
            min(copies).name,
        )
    return [path for path in paths if path not in copies]


def _choose_held_out(paths: list[Path], patterns: tuple[str, ...]) -> list[Path]:
    for pattern in patterns:
        if not any(path.match(pattern) for path in paths):
            raise InputError(f"--holdout {pattern} matches no image. Give a pattern such as 'valid/*.png'.")
    if patterns:
        return [path for path in paths if any(path.match(pattern) for pattern in patterns)]
    if from_div2k := [path for path in paths if path.stem in DIV2K_HOLDOUT]:
        return from_div2k
    # Images from all over the folder, and no more than every tenth one.
    spacing = max(10, len(paths) // MAX_DEFAULT_HOLDOUT)
    return paths[::spacing][:MAX_DEFAULT_HOLDOUT]


def _read_unless_test_image(path: Path) -> Pixels:
    """Training on an image of a standard test set would inflate the scores on that set."""
    pixels = read_image(path)
    for scale in (2, 3, 4):
        if known := find_standard_image(pixels, scale):
            raise InputError(
                f"{path} is the test image {known.name} of {known.dataset}. Move it out of --data."
            )
    return pixels


def _validation_crop(pixels: Pixels, path: Path, scale: int) -> Pixels:
    if min(pixels.shape[:2]) < MIN_VALIDATION_SIDE:
        raise InputError(
            f"{path} is under {MIN_VALIDATION_SIDE} px on a side, which is too small to validate on. "
            "Choose other images with --holdout."
        )
    height, width = pixels.shape[:2]
    top = max(0, height - MAX_VALIDATION_SIDE) // 2
    left = max(0, width - MAX_VALIDATION_SIDE) // 2
    return crop_to_scale(pixels[top : top + MAX_VALIDATION_SIDE, left : left + MAX_VALIDATION_SIDE], scale)
