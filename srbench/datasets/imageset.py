"""A data set that has been checked and fingerprinted. It holds no pixels, so its size costs no memory."""

import hashlib
import os
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from srbench.datasets.spool import Spool
from srbench.datasets.standard import COMPLETE_SETS, StandardImage, identify, standard_images
from srbench.datasets.supplied import BICUBIC_DB, distance_from_bicubic
from srbench.degradations.chain import DEFAULT
from srbench.degradations.degrader import Degrader
from srbench.errors import InputError
from srbench.hookspecs import Dataset, ImageFiles, Pixels
from srbench.images.pixels import crop_to_scale, is_grey, opened, pixel_hash, read_image, to_rgb
from srbench.metrics.protocols import PROTOCOLS

# Each thread holds a decoded image, so more would make memory grow with the machine.
READING_THREADS = min(4, os.cpu_count() or 1)


@dataclass(frozen=True)
class ImageFile:
    name: str
    path: Path
    lr_path: Path | None
    degrader: Degrader
    size: tuple[int, int]
    """HR's height and width, cropped to a multiple of the scale."""
    hr_sha256: str
    lr_sha256: str
    standard: StandardImage | None
    lr_db: float | None
    """How near a supplied LR is to srbench's own."""
    grey_file: bool
    spooled: Callable[[], list[Pixels]] | None

    @property
    def lr_size(self) -> tuple[int, int]:
        return self.size[0] // self.degrader.scale, self.size[1] // self.degrader.scale

    def read(self) -> tuple[Pixels, Pixels]:
        """LR and HR."""
        if self.spooled:
            lr, hr = self.spooled()
            return lr, hr
        hr = crop_to_scale(read_image(self.path), self.degrader.scale)
        if pixel_hash(hr) != self.hr_sha256:
            raise InputError(f"{self.path} changed during the run. Run again.")
        lr = _lr(hr, self.hr_sha256, self.lr_path, self.degrader)
        if pixel_hash(lr) != self.lr_sha256:
            raise InputError(f"{self.lr_path or f'The LR of {self.path}'} changed during the run. Run again.")
        return lr, hr


@dataclass(frozen=True)
class ImageSet:
    name: str
    images: list[ImageFile]
    aliases: tuple[str, ...]
    """What a folder of outputs for it may be called."""
    standard: str | None = None
    """The standard set whose HR pixels these are, all of them and no others."""

    def fingerprint(self, protocol: str) -> str:
        """Identifies the HR and LR pixels, whatever the files' names, order and format.

        Under a protocol that scores grey files in their own way, it also tells which files are grey.
        """
        mark = " grey" * PROTOCOLS[protocol].grey_as_luma
        lines = sorted(
            f"{i.size[0]}x{i.size[1]} {i.hr_sha256} {i.lr_sha256}{mark * i.grey_file}\n" for i in self.images
        )
        return hashlib.sha256("".join(lines).encode()).hexdigest()

    @property
    def lr_db(self) -> float | None:
        """That of the supplied LR image which is furthest from srbench's own."""
        return min((image.lr_db for image in self.images if image.lr_db is not None), default=None)

    @property
    def degradation(self) -> str:
        supplied = self.lr_db is not None and self.lr_db < BICUBIC_DB
        return "supplied" if supplied else self.images[0].degrader.name


def open_image_sets(datasets: Iterable[Dataset], degrader: Degrader, limit: int | None) -> list[ImageSet]:
    spool = Spool()
    image_sets = [_open(dataset, degrader, limit, spool) for dataset in datasets]
    for index, image_set in enumerate(image_sets):
        image_sets[index] = _under_standard_name(image_set, [other.name for other in image_sets])
    return image_sets


def _open(dataset: Dataset, degrader: Degrader, limit: int | None, spool: Spool) -> ImageSet:
    name, files = dataset.name, dataset.locate(degrader.scale)
    if not files:
        raise InputError(f"Data set {name} has no images. Check the plugin that offers it.")
    if degrader.name != DEFAULT and any(isinstance(each, tuple) for each in files.values()):
        raise InputError(
            f"{name} brings its own LR, so --degradation cannot apply. Give its HR images alone."
        )
    aliases = (name.removesuffix(" (folder)"),)
    if limit is not None and limit < len(files):
        name, files = f"{name} (first {limit})", dict(list(files.items())[:limit])
    with ThreadPoolExecutor(READING_THREADS) as pool:
        images = list(pool.map(partial(_inspect, degrader=degrader, spool=spool), files, files.values()))
    return ImageSet(name, images, aliases, _standard_set(images, degrader.scale))


def _inspect(name: str, files: ImageFiles, degrader: Degrader, spool: Spool) -> ImageFile:
    (path, lr_path), scale = files if isinstance(files, tuple) else (files, None), degrader.scale
    with opened(path) as image:
        whole, grey_file = to_rgb(image, str(path)), is_grey(image)
    hr = crop_to_scale(whole, scale)
    if not hr.size:
        raise InputError(f"{path} is under {scale} px on a side, too small for x{scale}. Leave it out.")
    hr_sha256 = pixel_hash(hr)
    lr = _lr(hr, hr_sha256, lr_path, degrader)
    lr_db = distance_from_bicubic(lr, hr, scale, f"{lr_path} does not match {path}") if lr_path else None
    size, standard = (hr.shape[0], hr.shape[1]), identify(whole, scale)
    grey_file = standard.grey_file if standard else grey_file
    return ImageFile(
        name,
        path,
        lr_path,
        degrader,
        size,
        hr_sha256,
        pixel_hash(lr),
        standard,
        lr_db,
        grey_file,
        spool.keep(lr, hr),
    )


def _lr(hr: Pixels, hr_sha256: str, lr_path: Path | None, degrader: Degrader) -> Pixels:
    # Seeded by the pixels, so an image gets the same noise under any name, in any set and in every run.
    return read_image(lr_path) if lr_path else degrader(hr, seed=int(hr_sha256, 16))


def _standard_set(images: list[ImageFile], scale: int) -> str | None:
    found = {image.standard for image in images}
    whole = (name for name in COMPLETE_SETS if found == set(standard_images(name, scale)))
    return next(whole, None) if len(found) == len(images) else None


def _under_standard_name(image_set: ImageSet, taken: Collection[str]) -> ImageSet:
    """A folder that holds a standard set takes that set's names, so that its rows line up with others'."""
    if not image_set.standard:
        return image_set
    images = [replace(image, name=image.standard.name) for image in image_set.images if image.standard]
    name = image_set.standard.lower() + ("" if image_set.lr_db in (None, float("inf")) else " (own LR)")
    return replace(
        image_set,
        name=image_set.name if name in taken else name,
        images=sorted(images, key=lambda image: image.name),
        aliases=(*image_set.aliases, image_set.standard),
    )
