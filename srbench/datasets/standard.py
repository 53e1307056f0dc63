"""The standard test sets' images, known by their pixels whatever their files are called."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from srbench.images.pixels import Pixels, crop_to_scale, pixel_hash


@dataclass(frozen=True)
class StandardImage:
    """One HR image, cropped to a multiple of `scale`. The file hash is that of SelfExSR's copy."""

    dataset: str
    scale: int
    name: str
    size: tuple[int, int]
    file_sha256: str
    rgb_sha256: str

    def matches(self, pixels: Pixels) -> bool:
        cropped = crop_to_scale(pixels, self.scale)
        return cropped.shape[:2] == self.size and pixel_hash(cropped) == self.rgb_sha256


@cache
def standard_images() -> list[StandardImage]:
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
