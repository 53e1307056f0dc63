"""Recognises the images of the standard test sets by their pixels, using the hashes in standard.csv."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from srbench.hookspecs import Pixels
from srbench.images.pixels import crop_to_scale, pixel_hash

# The sets whose images are all in standard.csv. It also has four of DIV2K's images.
COMPLETE_SETS = ("Set5", "Set14", "BSD100", "Urban100")


@dataclass(frozen=True)
class StandardImage:
    """One HR image, cropped to a multiple of `scale`. The file hash is that of SelfExSR's copy."""

    dataset: str
    scale: int
    name: str
    size: tuple[int, int]
    file_sha256: str
    rgb_sha256: str

    @property
    def grey_file(self) -> bool:
        """Whether the usual copies store it as a grey file. They store Set14's grey `man` as RGB."""
        return (self.dataset, self.name) == ("Set14", "bridge")


@cache
def standard_images(dataset: str, scale: int) -> list[StandardImage]:
    """A set's images in SelfExSR's order. A scale that has no crops of its own uses those for x4."""
    listed = [image for image in _table() if image.dataset == dataset]
    if not any(image.scale == scale for image in listed):
        scale = 4
    return [image for image in listed if image.scale == scale]


def find_standard_image(pixels: Pixels, scale: int) -> StandardImage | None:
    """The standard image that these pixels equal once both are cropped for the scale, if there is one."""
    height, width = pixels.shape[:2]
    for crop_scale, by_size in _index(scale).items():
        cropped = crop_to_scale(pixels, crop_scale)
        by_hash = by_size.get(cropped.shape[:2])
        if by_hash is None:
            continue
        known = by_hash.get(pixel_hash(cropped))
        # A match with the crop for another scale counts only if both give the same size at this scale.
        if known and (known.size[0] // scale, known.size[1] // scale) == (height // scale, width // scale):
            return known
    return None


@cache
def _index(scale: int) -> dict[int, dict[tuple[int, ...], dict[str, StandardImage]]]:
    """The standard images for a scale: by the scale of their crop, then by size, then by pixel hash."""
    index: dict[int, dict[tuple[int, ...], dict[str, StandardImage]]] = {}
    for dataset in {image.dataset for image in _table()}:
        for image in standard_images(dataset, scale):
            by_size = index.setdefault(image.scale, {})
            by_hash = by_size.setdefault(image.size, {})
            by_hash[image.rgb_sha256] = image
    return index


@cache
def _table() -> list[StandardImage]:
    rows = csv.DictReader(Path(__file__).with_name("standard.csv").read_text("utf-8").splitlines())
    return [
        StandardImage(
            row["dataset"],
            int(row["scale"]),
            row["name"],
            (int(row["height"]), int(row["width"])),
            row["file_sha256"],
            row["rgb_sha256"],
        )
        for row in rows
    ]
