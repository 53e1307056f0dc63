"""A user's picture, with what must survive upscaling: transparency, greyness and the colour profile."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from srbench.errors import InputError
from srbench.files import atomic
from srbench.hookspecs import Pixels
from srbench.images.pixels import is_grey, opened, to_rgb

FORMATS = {
    ".png": "PNG",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".webp": "WEBP",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".bmp": "BMP",
}
OPAQUE_FORMATS = {"JPEG", "BMP"}
LONGEST_SIDES = {"JPEG": 65500, "WEBP": 16383}
BEST_QUALITY: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "WEBP": {"lossless": True},
}


@dataclass(frozen=True)
class Picture:
    rgb: Pixels
    alpha: Image.Image | None
    grey: bool
    profile: bytes | None

    def with_rgb(self, rgb: Pixels) -> "Picture":
        size = rgb.shape[1], rgb.shape[0]
        return replace(self, rgb=rgb, alpha=self.alpha and self.alpha.resize(size, Image.Resampling.BICUBIC))

    def save(self, path: Path) -> None:
        image, kind = Image.fromarray(self.rgb), FORMATS[path.suffix.lower()]
        image = image.convert("L") if self.grey else image
        if self.alpha:
            image.putalpha(self.alpha)
        with atomic(path) as draft:
            image.save(draft, kind, icc_profile=self.profile, **BEST_QUALITY.get(kind, {}))


def read_picture(path: Path) -> Picture:
    with opened(path) as image:
        # A profile for ink does not describe the RGB that the ink is converted to.
        profile = None if image.mode == "CMYK" else image.info.get("icc_profile")
        grey = is_grey(image)
        if not image.has_transparency_data or image.mode.startswith("I;16"):
            return Picture(to_rgb(image, str(path)), None, grey, profile)
        rgba = image.convert("RGBA")
        alpha = rgba.getchannel("A")
        return Picture(
            np.asarray(rgba.convert("RGB")), alpha if np.asarray(alpha).min() < 255 else None, grey, profile
        )


def require_writable(picture: Picture, path: Path, scale: int) -> None:
    kind = FORMATS.get(path.suffix.lower())
    if kind is None:
        raise InputError(
            f"{path} has no format that srbench writes. End it with one of: {', '.join(FORMATS)}."
        )
    if picture.alpha and kind in OPAQUE_FORMATS:
        raise InputError(f"{path} could not keep the picture's transparency. Save it as .png.")
    if kind in LONGEST_SIDES and max(picture.rgb.shape[:2]) * scale > LONGEST_SIDES[kind]:
        raise InputError(f"{path} would be over {kind}'s {LONGEST_SIDES[kind]} px a side. Save it as .png.")
