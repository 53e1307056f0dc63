"""The named conventions for what part of an image is scored."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from srbench.errors import InputError
from srbench.hookspecs import Metric

if TYPE_CHECKING:
    from srbench.images.pixels import Pixels


@dataclass(frozen=True)
class Protocol:
    name: str
    summary: str

    def border(self, scale: int) -> int:
        return scale


PROTOCOLS = {"y": Protocol("y", "Luma (BT.601, not rounded), less a border as wide as the scale")}


@dataclass(frozen=True)
class Pair:
    """What a metric is given: an output and its HR image, as (height, width, 3) uint8 RGB arrays."""

    sr: Pixels
    hr: Pixels
    border: int
    """How many pixels the protocol leaves out on each side."""

    def inside_border(self) -> tuple[Pixels, Pixels]:
        inside = slice(self.border, -self.border or None)
        return self.sr[inside, inside], self.hr[inside, inside]


def require_scorable(subject: str, size: Sequence[int], border: int, metrics: Iterable[Metric]) -> None:
    for metric in metrics:
        if min(size) < (least := metric.min_size + 2 * border):
            raise InputError(
                f"{subject} is {size[1]}x{size[0]}, too small for {metric.name}, which needs "
                f"{least} px a side. Leave out the image or the metric."
            )
