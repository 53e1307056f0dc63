"""The standard test sets' images, known by their pixels whatever their files are called."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from srbench.hookspecs import Pixels
from srbench.images.pixels import crop_to_scale, pixel_hash

# The sets of which every image is listed. Only four of DIV2K's are.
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
        """In the usual copies. Set14's `man` is grey too, but they store it as RGB."""
        return (self.dataset, self.name) == ("Set14", "bridge")


@cache
def standard_images(dataset: str, scale: int) -> list[StandardImage]:
    """In SelfExSR's order. The x4 crops serve any scale that has none of its own."""
    listed = [image for image in _table() if image.dataset == dataset]
    return [i for i in listed if i.scale == scale] or [i for i in listed if i.scale == 4]


def identify(pixels: Pixels, scale: int) -> StandardImage | None:
    """The standard image that these pixels become when they are cropped for the scale."""
    for listed_scale, by_size in _index(scale).items():
        cropped = crop_to_scale(pixels, listed_scale)
        by_hash = by_size.get(cropped.shape[:2])
        known = by_hash.get(pixel_hash(cropped)) if by_hash else None
        if known and all(a // scale == b // scale for a, b in zip(known.size, pixels.shape, strict=False)):
            return known
    return None


@cache
def _index(scale: int) -> dict[int, dict[tuple[int, ...], dict[str, StandardImage]]]:
    index: dict[int, dict[tuple[int, ...], dict[str, StandardImage]]] = {}
    for dataset in {image.dataset for image in _table()}:
        for image in standard_images(dataset, scale):
            index.setdefault(image.scale, {}).setdefault(image.size, {})[image.rgb_sha256] = image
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
