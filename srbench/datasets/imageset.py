"""Opens data sets: checks and hashes every image. No pixels stay in memory, however large a set is."""

import hashlib
import math
import os
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from srbench.datasets.layouts import split_files
from srbench.datasets.spool import Spool
from srbench.datasets.standard import COMPLETE_SETS, StandardImage, find_standard_image, standard_images
from srbench.datasets.supplied import MIN_BICUBIC_DB, psnr_against_bicubic
from srbench.degradations.chain import DEFAULT_DEGRADATION
from srbench.degradations.degrader import Degrader
from srbench.errors import InputError
from srbench.hookspecs import Dataset, ImageFiles, Pixels
from srbench.images.pixels import crop_to_scale, is_grey, open_image, pixel_hash, read_image, to_rgb
from srbench.metrics.protocols import PROTOCOLS

# Each thread holds a decoded image, so without a limit, memory use would grow with the number of cores.
READING_THREADS = min(4, os.cpu_count() or 1)


@dataclass(frozen=True)
class ImageFile:
    """One image of a data set: where its files are, and the hashes of its HR and LR pixels."""

    name: str
    path: Path
    lr_path: Path | None
    """The LR file that the data set supplies. It is None if `degrader` makes the LR image."""
    degrader: Degrader
    size: tuple[int, int]
    """The HR image's height and width, after cropping to a multiple of the scale."""
    hr_sha256: str
    lr_sha256: str
    standard: StandardImage | None
    """The image of a standard test set that has the same pixels, if there is one."""
    lr_psnr: float | None
    """The PSNR of the supplied LR image against srbench's bicubic LR. It is None if none is supplied."""
    grey_file: bool
    """Whether the HR image counts as a grey file, which some protocols score in their own way."""
    spooled: Callable[[], list[Pixels]] | None
    """Reads the decoded LR and HR images back from a temporary file. It is None if they did not fit there."""

    @property
    def lr_size(self) -> tuple[int, int]:
        return self.size[0] // self.degrader.scale, self.size[1] // self.degrader.scale

    def read(self) -> tuple[Pixels, Pixels]:
        """Returns the LR image and the HR image."""
        if self.spooled:
            lr, hr = self.spooled()
            return lr, hr
        hr = crop_to_scale(read_image(self.path), self.degrader.scale)
        if pixel_hash(hr) != self.hr_sha256:
            raise InputError(f"{self.path} changed during the run. Run again.")
        lr = _read_or_make_lr(hr, self.hr_sha256, self.lr_path, self.degrader)
        if pixel_hash(lr) != self.lr_sha256:
            source = self.lr_path or f"The LR image of {self.path}"
            raise InputError(f"{source} changed during the run. Run again.")
        return lr, hr


@dataclass(frozen=True)
class ImageSet:
    """A data set at one scale and under one degradation."""

    name: str
    images: list[ImageFile]
    aliases: tuple[str, ...]
    """The names that a folder of this set's LR images or outputs may have. The first is the usual one."""
    standard: str | None = None
    """The name of the standard test set, if this set has all of its HR images and no others."""

    def fingerprint(self, protocol: str) -> str:
        """A hash of the HR and LR pixels. It does not depend on the files' names, order or format.

        If the protocol scores grey files in their own way, it also depends on which files are grey.
        """
        grey_matters = PROTOCOLS[protocol].grey_as_luma
        lines = []
        for image in self.images:
            height, width = image.size
            grey = " grey" if grey_matters and image.grey_file else ""
            lines.append(f"{height}x{width} {image.hr_sha256} {image.lr_sha256}{grey}\n")
        return hashlib.sha256("".join(sorted(lines)).encode()).hexdigest()

    @property
    def lr_psnr(self) -> float | None:
        """The lowest PSNR of a supplied LR image against srbench's bicubic LR. None if none is supplied."""
        return min((image.lr_psnr for image in self.images if image.lr_psnr is not None), default=None)

    @property
    def degradation(self) -> str:
        """The degradation's name in tables. It is "supplied" for supplied LR images that are not bicubic."""
        if self.lr_psnr is not None and self.lr_psnr < MIN_BICUBIC_DB:
            return "supplied"
        return self.images[0].degrader.name


def open_image_sets(datasets: Iterable[Dataset], degrader: Degrader, limit: int | None) -> list[ImageSet]:
    """Finds or downloads each data set, and checks its images: all of them, or the first `limit`."""
    spool = Spool()
    image_sets = [_open(dataset, degrader, limit, spool) for dataset in datasets]
    for index, image_set in enumerate(image_sets):
        taken_names = [other.name for other in image_sets]
        image_sets[index] = _with_standard_names(image_set, taken_names)
    return image_sets


def _open(dataset: Dataset, degrader: Degrader, limit: int | None, spool: Spool) -> ImageSet:
    name = dataset.name
    files = dataset.locate(degrader.scale)
    if not files:
        raise InputError(f"Data set {name} has no images. Check the plugin that offers it.")
    supplies_lr = any(isinstance(image_files, tuple) for image_files in files.values())
    if supplies_lr and degrader.name != DEFAULT_DEGRADATION:
        raise InputError(
            f"--degradation needs srbench to make the LR images, but {name} has its own LR images. "
            "Remove --degradation, or pass only the HR folder."
        )
    aliases = (name.removesuffix(" (folder)"),)
    if limit is not None and limit < len(files):
        name = f"{name} (first {limit})"
        files = dict(list(files.items())[:limit])
    with ThreadPoolExecutor(READING_THREADS) as pool:
        images = list(pool.map(partial(_inspect, degrader=degrader, spool=spool), files, files.values()))
    return ImageSet(name, images, aliases, _matching_standard_set(images, degrader.scale))


def _inspect(name: str, files: ImageFiles, degrader: Degrader, spool: Spool) -> ImageFile:
    path, lr_path = split_files(files)
    scale = degrader.scale
    with open_image(path) as image:
        uncropped = to_rgb(image, str(path))
        grey_file = is_grey(image)
    hr = crop_to_scale(uncropped, scale)
    if not hr.size:
        raise InputError(f"{path} is under {scale} px on a side, too small for x{scale}. Leave it out.")
    hr_sha256 = pixel_hash(hr)
    lr = _read_or_make_lr(hr, hr_sha256, lr_path, degrader)
    lr_psnr = psnr_against_bicubic(lr, hr, scale, lr_path, path) if lr_path else None
    standard = find_standard_image(uncropped, scale)
    return ImageFile(
        name=name,
        path=path,
        lr_path=lr_path,
        degrader=degrader,
        size=(hr.shape[0], hr.shape[1]),
        hr_sha256=hr_sha256,
        lr_sha256=pixel_hash(lr),
        standard=standard,
        lr_psnr=lr_psnr,
        grey_file=standard.grey_file if standard else grey_file,
        spooled=spool.store(lr, hr),
    )


def _read_or_make_lr(hr: Pixels, hr_sha256: str, lr_path: Path | None, degrader: Degrader) -> Pixels:
    if lr_path:
        return read_image(lr_path)
    # Seeded by the pixels, so an image gets the same noise under any name, in any set and in every run.
    return degrader(hr, seed=int(hr_sha256, 16))


def _matching_standard_set(images: list[ImageFile], scale: int) -> str | None:
    found = {image.standard for image in images}
    if len(found) < len(images):  # an image is there twice, or several are not standard
        return None
    for name in COMPLETE_SETS:
        if found == set(standard_images(name, scale)):
            return name
    return None


def _with_standard_names(image_set: ImageSet, taken_names: Collection[str]) -> ImageSet:
    """Gives a copy of a standard set that set's name and image names, so that its rows match other runs'."""
    if not image_set.standard:
        return image_set
    images = [replace(image, name=image.standard.name) for image in image_set.images if image.standard]
    name = image_set.standard.lower()
    if image_set.lr_psnr is not None and image_set.lr_psnr < math.inf:
        name += " (own LR)"
    return replace(
        image_set,
        name=image_set.name if name in taken_names else name,
        images=sorted(images, key=lambda image: image.name),
        aliases=(*image_set.aliases, image_set.standard),
    )
