"""Reads a training folder and holds out the validation images."""

import hashlib
import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from srbench.datasets.folders import existing_folder, images_below
from srbench.datasets.layouts import lr_copies
from srbench.datasets.standard import identify
from srbench.errors import InputError
from srbench.hookspecs import Pixels
from srbench.images.pixels import crop_to_scale, pixel_hash, read_image
from srbench.training.settings import TrainSettings

log = logging.getLogger(__name__)

# DIV2K's 0991-1000, on which every shipped card is validated.
USUAL_HOLDOUT = [f"{number:04}" for number in range(991, 1001)]
# Validation runs often, so it sees only the middle of a large image.
MAX_VALIDATION_SIDE = 512
MIN_VALIDATION_SIDE = 32


@dataclass(frozen=True)
class TrainingData:
    training: list[Pixels]
    validation: list[Pixels]
    description: dict[str, Any]


def load_training_data(settings: TrainSettings, crop_side: int) -> TrainingData:
    folder = existing_folder(settings.data)
    paths = images_below(folder)
    if copies := lr_copies(folder, paths):
        log.info("%d images, such as %s, are others' LR and are left out.", len(copies), min(copies).name)
        paths = [path for path in paths if path not in copies]
    held_out = _held_out(paths, settings.holdout)
    if len(held_out) >= len(paths):
        raise InputError(
            f"{folder} holds {len(paths)} images. Add some: training and validation need their own."
        )
    with ThreadPoolExecutor() as pool:
        images = dict(zip(paths, pool.map(_read_unless_test_image, paths), strict=True))
    hashes = {path: pixel_hash(pixels) for path, pixels in images.items()}
    validation_hashes = {hashes[path] for path in held_out}
    candidates = [path for path in paths if hashes[path] not in validation_hashes]
    training = [path for path in candidates if min(images[path].shape[:2]) >= crop_side]
    if not training:
        raise InputError(
            f"No training image in {folder} fits a crop of {crop_side} px. Give a smaller --crop."
        )
    if too_small := len(candidates) - len(training):
        log.info("%d images are under %d px on a side and are left out.", too_small, crop_side)
    return TrainingData(
        [images[path] for path in training],
        [_validation_crop(images[path], path, settings.scale) for path in held_out],
        {
            "name": settings.data_name or folder.resolve().name,
            "terms": settings.data_terms,
            "images": len(training),
            "fingerprint": hashlib.sha256("".join(hashes[path] for path in training).encode()).hexdigest(),
            "validation_images": [path.name for path in held_out],
        },
    )


def _held_out(paths: list[Path], patterns: tuple[str, ...]) -> list[Path]:
    for pattern in patterns:
        if not any(path.match(pattern) for path in paths):
            raise InputError(f"--holdout {pattern} matches no image. Give a pattern such as 'valid/*.png'.")
    if patterns:
        return [path for path in paths if any(map(path.match, patterns))]
    usual = [path for path in paths if path.stem in USUAL_HOLDOUT]
    return usual or paths[:: max(10, len(paths) // 10)][:10]


def _read_unless_test_image(path: Path) -> Pixels:
    pixels = read_image(path)
    for scale in (2, 3, 4):
        if known := identify(pixels, scale):
            raise InputError(
                f"{path} is the test image {known.name} of {known.dataset}. Move it out of --data."
            )
    return pixels


def _validation_crop(pixels: Pixels, path: Path, scale: int) -> Pixels:
    if min(pixels.shape[:2]) < MIN_VALIDATION_SIDE:
        raise InputError(f"{path} is too small to validate on. Choose other images with --holdout.")
    top, left = (max(0, side - MAX_VALIDATION_SIDE) // 2 for side in pixels.shape[:2])
    return crop_to_scale(pixels[top : top + MAX_VALIDATION_SIDE, left : left + MAX_VALIDATION_SIDE], scale)
