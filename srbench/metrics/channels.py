"""The planes that each protocol compares."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from srbench.hookspecs import Channel, Pixels

Plane: TypeAlias = NDArray[Any]

LUMA_WEIGHTS = np.array([[65.481, 128.553, 24.966]]) / 255
LUMA_OFFSET = 16
LUMA = np.append(LUMA_WEIGHTS, LUMA_OFFSET)[None]
# Each row ends with an offset. Its last digit lifts an exact half, which float64 may leave just short.
ROUNDED = {
    "rounded-y": np.append(LUMA_WEIGHTS, LUMA_OFFSET + 0.500000001)[None],
    "grey": np.array([[0.298936021293775, 0.587043074451121, 0.114020904255103, 0.500000001]]),
}


def planes(rgb: Pixels, channel: Channel) -> Sequence[Plane]:
    """As float32, on the 0..255 scale."""
    if channel == "rgb":
        return [plane.astype(np.float32) for plane in cv2.split(rgb)]
    if channel == "y":
        return [cv2.transform(rgb.astype(np.float32), LUMA)]
    return [np.floor(cv2.transform(rgb.astype(np.float64), ROUNDED[channel])).astype(np.float32)]


def difference(sr: Pixels, hr: Pixels, channel: Channel) -> Plane:
    if channel in ROUNDED:
        return planes(sr, channel)[0] - planes(hr, channel)[0]
    # Subtracted first, while the values are whole, so that float32 rounds only the small result.
    rgb = cv2.subtract(sr, hr, dtype=cv2.CV_32F)
    return rgb if channel == "rgb" else cv2.transform(rgb, LUMA_WEIGHTS)
