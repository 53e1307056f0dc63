"""Reads and writes a user's picture for `srbench upscale`, keeping transparency, grey mode and profile."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from srbench.errors import InputError
from srbench.files import atomic
from srbench.hookspecs import Pixels
from srbench.images.pixels import is_grey, open_image, to_rgb

FORMATS = {
    ".png": "PNG",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".webp": "WEBP",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".bmp": "BMP",
}
FORMATS_WITHOUT_ALPHA = {"JPEG", "BMP"}
MAX_SIDES = {"JPEG": 65500, "WEBP": 16383}
SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "WEBP": {"lossless": True},
}


@dataclass(frozen=True)
class Picture:
    rgb: Pixels
    alpha: Image.Image | None
    grey: bool
    profile: bytes | None
    """The ICC colour profile."""

    def with_rgb(self, rgb: Pixels) -> "Picture":
        """The picture with new pixels. Its alpha channel is resized to match them."""
        alpha = self.alpha
        if alpha is not None:
            height, width = rgb.shape[:2]
            alpha = alpha.resize((width, height), Image.Resampling.BICUBIC)
        return replace(self, rgb=rgb, alpha=alpha)

    def save(self, path: Path) -> None:
        file_format = FORMATS[path.suffix.lower()]
        image = Image.fromarray(self.rgb)
        if self.grey:
            image = image.convert("L")
        if self.alpha is not None:
            image.putalpha(self.alpha)
        with atomic(path) as draft:
            image.save(draft, file_format, icc_profile=self.profile, **SAVE_OPTIONS.get(file_format, {}))


def read_picture(path: Path) -> Picture:
    with open_image(path) as image:
        # A CMYK profile does not describe the RGB pixels that the image is converted to.
        profile = None if image.mode == "CMYK" else image.info.get("icc_profile")
        grey = is_grey(image)
        if not image.has_transparency_data or image.mode.startswith("I;16"):
            return Picture(to_rgb(image, str(path)), None, grey, profile)
        rgba = image.convert("RGBA")
        alpha = rgba.getchannel("A")
        is_opaque = np.asarray(alpha).min() == 255
        return Picture(np.asarray(rgba.convert("RGB")), None if is_opaque else alpha, grey, profile)


def require_writable(picture: Picture, path: Path, scale: int) -> None:
    """Raises `InputError` if the file format of `path` could not hold the upscaled picture."""
    file_format = FORMATS.get(path.suffix.lower())
    if file_format is None:
        raise InputError(
            f"{path} is not in a format that srbench writes. End it with one of: {', '.join(FORMATS)}."
        )
    if picture.alpha is not None and file_format in FORMATS_WITHOUT_ALPHA:
        raise InputError(f"{path} would lose the picture's transparency. Save it as .png.")
    max_side = MAX_SIDES.get(file_format)
    if max_side is not None and max(picture.rgb.shape[:2]) * scale > max_side:
        raise InputError(
            f"{path} would be too large for {file_format}, which allows {max_side} px a side. "
            "Save it as .png."
        )
