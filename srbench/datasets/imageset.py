"""A data set that has been checked and fingerprinted. It holds no pixels, so its size costs no memory."""

import hashlib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from srbench.errors import InputError
from srbench.images.pixels import Pixels, crop_to_scale, pixel_hash, read_image
from srbench.images.resize import make_lr

# Each thread holds a decoded image, so more would make memory grow with the machine.
READING_THREADS = 4


@dataclass(frozen=True)
class ImageFile:
    name: str
    path: Path
    scale: int
    size: tuple[int, int]
    """HR's height and width, cropped to a multiple of the scale."""
    hr_sha256: str
    lr_sha256: str

    @property
    def lr_size(self) -> tuple[int, int]:
        return self.size[0] // self.scale, self.size[1] // self.scale

    def read(self) -> tuple[Pixels, Pixels]:
        """LR and HR."""
        hr = crop_to_scale(read_image(self.path), self.scale)
        if pixel_hash(hr) != self.hr_sha256:
            raise InputError(f"{self.path} changed during the run. Run again.")
        return make_lr(hr, self.scale), hr


@dataclass(frozen=True)
class ImageSet:
    name: str
    images: list[ImageFile]

    @property
    def fingerprint(self) -> str:
        """Identifies the HR and LR pixels, whatever the files' names, order and format."""
        lines = sorted(f"{i.size[0]}x{i.size[1]} {i.hr_sha256} {i.lr_sha256}\n" for i in self.images)
        return hashlib.sha256("".join(lines).encode()).hexdigest()


def open_image_set(name: str, files: Mapping[str, Path], scale: int, limit: int | None) -> ImageSet:
    if not files:
        raise InputError(f"Data set {name} has no images. Check the plugin that offers it.")
    if limit is not None and limit < len(files):
        name, files = f"{name} (first {limit})", dict(list(files.items())[:limit])
    with ThreadPoolExecutor(READING_THREADS) as pool:
        return ImageSet(name, list(pool.map(partial(_inspect, scale=scale), files, files.values())))


def _inspect(name: str, path: Path, scale: int) -> ImageFile:
    hr = crop_to_scale(read_image(path), scale)
    if not hr.size:
        raise InputError(f"{path} is under {scale} px on a side, too small for x{scale}. Leave it out.")
    size = hr.shape[0], hr.shape[1]
    return ImageFile(name, path, scale, size, pixel_hash(hr), pixel_hash(make_lr(hr, scale)))
