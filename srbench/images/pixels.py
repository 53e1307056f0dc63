"""Reads and writes image files as 8-bit RGB arrays."""

import hashlib
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from srbench.errors import InputError
from srbench.files import atomic
from srbench.hookspecs import Pixels

MAX_PIXELS = 100_000_000


def read_image(path: Path) -> Pixels:
    """Decodes a file as a viewer shows it: upright, and over white where it is transparent."""
    with open_image(path) as image:
        return to_rgb(image, str(path))


@contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    """Opens an image and applies its EXIF rotation. Decoding errors become an `InputError` with its path."""
    too_large = InputError(f"{path} is over {MAX_PIXELS // 10**6} megapixels. Crop it or leave it out.")
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(path)
        with image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            ImageOps.exif_transpose(image, in_place=True)
            yield image
    except Image.DecompressionBombError as error:
        raise too_large from error
    except (OSError, SyntaxError, ValueError) as error:  # Pillow reports a broken PNG as a SyntaxError
        raise InputError(f"{path} cannot be read as an image ({error}). Replace or remove it.") from error


def is_grey(image: Image.Image) -> bool:
    return image.mode in ("1", "L", "LA") or image.mode.startswith("I;16")


def to_rgb(image: Image.Image, name: str) -> Pixels:
    if image.mode.startswith("I;16"):
        # Pillow would clip 16-bit grey to white. Keep the high byte, as it does for 16-bit colour.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    elif image.mode in ("I", "F"):
        raise InputError(
            f"{name} has 32-bit or float pixels, which have no fixed range. "
            "Save it as an 8-bit or 16-bit PNG."
        )
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def write_png(path: Path, pixels: Pixels) -> None:
    with atomic(path) as draft:
        Image.fromarray(pixels).save(draft, "PNG", compress_level=1)


def crop_to_scale(pixels: Pixels, scale: int) -> Pixels:
    """Crops the bottom and right edges so that both sides are multiples of the scale."""
    height, width = pixels.shape[:2]
    return pixels[: height - height % scale, : width - width % scale]


def pixel_hash(pixels: Pixels) -> str:
    return hashlib.sha256(np.ascontiguousarray(pixels).data).hexdigest()
