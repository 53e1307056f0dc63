"""Checks an LR image that a data set supplies against its HR image."""

import math
from pathlib import Path

import cv2
import numpy as np

from srbench.errors import InputError
from srbench.hookspecs import Pixels
from srbench.images.resize import make_lr

# Against srbench's LR images, other ports of MATLAB's resize score above this PSNR, and other resizers below.
MIN_BICUBIC_DB = 45
# Pictures are compared as thumbnails, which average noise and blur away.
THUMBNAIL_MAX_SIDE = 16
THUMBNAIL_MIN_REDUCTION = 4
# Two thumbnails of one picture have a high PSNR or, if their brightness differs, at least a high correlation.
SAME_PICTURE_DB = 25
SAME_PICTURE_CORRELATION = 0.8


def psnr_against_bicubic(lr: Pixels, hr: Pixels, scale: int, lr_path: Path, hr_path: Path) -> float:
    """The PSNR of `lr` against srbench's bicubic LR. Raises `InputError` if its size or picture differs."""
    bicubic = make_lr(hr, scale)
    mismatch = f"{lr_path} does not match {hr_path}"
    if lr.shape != bicubic.shape:
        raise InputError(
            f"{mismatch}: it is {lr.shape[1]}x{lr.shape[0]}, and x{scale} needs "
            f"{bicubic.shape[1]}x{bicubic.shape[0]}. Check --scale, or pass only the HR images."
        )
    if not is_same_picture(lr, bicubic):
        raise InputError(f"{mismatch}: it shows another picture, or is rotated. Check the files' names.")
    return math.inf if np.array_equal(lr, bicubic) else cv2.PSNR(lr, bicubic)


def is_same_picture(first: Pixels, second: Pixels) -> bool:
    """Whether two images show the same scene, even if one is noisy, blurred or darker."""
    size = [max(1, min(THUMBNAIL_MAX_SIDE, side // THUMBNAIL_MIN_REDUCTION)) for side in first.shape[:2]]
    thumbnails = [cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in (first, second)]
    x, y = ((thumbnail - thumbnail.mean((0, 1))).ravel() for thumbnail in thumbnails)
    correlated = x @ y > SAME_PICTURE_CORRELATION * np.linalg.norm(x) * np.linalg.norm(y)
    return bool(correlated or cv2.PSNR(thumbnails[0], thumbnails[1]) >= SAME_PICTURE_DB)
