"""Describes the input and output of a network that was not written for srbench."""

from dataclasses import dataclass
from typing import Literal

Range = Literal["0..1", "0..255", "-1..1"]
BOUNDS: dict[Range, tuple[int, int]] = {"0..1": (0, 1), "0..255": (0, 255), "-1..1": (-1, 1)}


@dataclass(frozen=True)
class Conventions:
    """What a network takes and returns, where that is not an RGB image in [0, 1].

    `srbench.toolkit.adapt` takes one, and converts the input and the output around the network. The options
    of the same names in `srbench.wrap` mean the same.

    Attributes:
        range: The range of values that the network takes: "0..1", "0..255" or "-1..1".
        output_range: The range of values that it returns. None means the same as `range`.
        luma: Whether it takes and returns only the luma (Y) channel. Colour is then enlarged with bicubic.
        upscaled: Whether it takes an input that has already been enlarged to the output's size with bicubic.

    Example:
        >>> import srbench
        >>> srbench.Conventions(range="0..255", luma=True)
        Conventions(range='0..255', output_range=None, luma=True, upscaled=False)
    """

    range: Range = "0..1"
    output_range: Range | None = None
    luma: bool = False
    upscaled: bool = False
