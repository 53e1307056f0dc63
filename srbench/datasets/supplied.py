"""Checks an LR image that a folder brings against its HR image."""

import math

import cv2
import numpy as np

from srbench.errors import InputError
from srbench.hookspecs import Pixels
from srbench.images.resize import make_lr

# Other ports of MATLAB's resize stay above this, and other downscalers fall below it.
BICUBIC_DB = 45
# Thumbnails average noise and blur away. Those of one picture are then near in value, or at least in shape.
THUMBNAIL_BLOCK, THUMBNAIL_SIDE = 4, 16
SAME_PICTURE_DB, SAME_PICTURE_CORRELATION = 25, 0.8


def distance_from_bicubic(lr: Pixels, hr: Pixels, scale: int, complaint: str) -> float:
    """The PSNR between this LR and srbench's own. Refuses one of another size or another picture."""
    ours = make_lr(hr, scale)
    if lr.shape != ours.shape:
        raise InputError(
            f"{complaint}: it is {lr.shape[1]}x{lr.shape[0]}, and x{scale} needs "
            f"{ours.shape[1]}x{ours.shape[0]}. Check --scale, or give the HR images alone."
        )
    if not is_same_picture(lr, ours):
        raise InputError(f"{complaint}: it shows another picture, or is turned. Check the files' names.")
    return math.inf if np.array_equal(lr, ours) else cv2.PSNR(lr, ours)


def is_same_picture(first: Pixels, second: Pixels) -> bool:
    size = [max(1, min(THUMBNAIL_SIDE, side // THUMBNAIL_BLOCK)) for side in first.shape[:2]]
    a, b = (cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in (first, second))
    x, y = ((image - image.mean((0, 1))).ravel() for image in (a, b))
    correlated = x @ y > SAME_PICTURE_CORRELATION * np.linalg.norm(x) * np.linalg.norm(y)
    return bool(correlated or cv2.PSNR(a, b) >= SAME_PICTURE_DB)
