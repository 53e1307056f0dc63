"""Converts RGB images to the channels that a protocol compares. A plane is one channel as a 2D array."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from srbench.hookspecs import Channel, Pixels

Plane: TypeAlias = NDArray[Any]

# ITU-R BT.601 luma. Each transform is one row: the weights of red, green and blue, and then an offset.
LUMA_WEIGHTS = np.array([[65.481, 128.553, 24.966]]) / 255
LUMA_OFFSET = 16
LUMA = np.append(LUMA_WEIGHTS, LUMA_OFFSET)[None]
# The transforms whose result is rounded, by adding a half and taking the floor. The extra 1e-9 makes an
# exact half round up even if float64 leaves it slightly short.
ROUNDED = {
    "rounded-y": np.append(LUMA_WEIGHTS, LUMA_OFFSET + 0.500000001)[None],
    "grey": np.array([[0.298936021293775, 0.587043074451121, 0.114020904255103, 0.500000001]]),
}


def planes(rgb: Pixels, channel: Channel) -> Sequence[Plane]:
    """Three planes for "rgb" and one for any other channel, as float32 on the 0..255 scale."""
    if channel == "rgb":
        return [plane.astype(np.float32) for plane in cv2.split(rgb)]
    if channel == "y":
        return [cv2.transform(rgb.astype(np.float32), LUMA)]
    return [np.floor(cv2.transform(rgb.astype(np.float64), ROUNDED[channel])).astype(np.float32)]


def difference(sr: Pixels, hr: Pixels, channel: Channel) -> Plane:
    if channel in ROUNDED:
        return planes(sr, channel)[0] - planes(hr, channel)[0]
    # Subtract before converting, while the values are integers, so that float32 rounds only the small result.
    rgb = cv2.subtract(sr, hr, dtype=cv2.CV_32F)
    return rgb if channel == "rgb" else cv2.transform(rgb, LUMA_WEIGHTS)
