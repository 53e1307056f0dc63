"""How a network that was not written for srbench differs from the method contract."""

from dataclasses import dataclass
from typing import Literal

Range = Literal["0..1", "0..255", "-1..1"]
BOUNDS: dict[Range, tuple[int, int]] = {"0..1": (0, 1), "0..255": (0, 255), "-1..1": (-1, 1)}


@dataclass(frozen=True)
class Conventions:
    """What a network takes and returns, where that is not RGB in [0, 1]. `toolkit.adapt` applies them."""

    range: Range = "0..1"
    output_range: Range | None = None
    luma: bool = False
    upscaled: bool = False
