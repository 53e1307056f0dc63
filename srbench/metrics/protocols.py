"""The named conventions for what part of an image is scored."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from srbench.errors import InputError
from srbench.hookspecs import Channel, Metric, Pair, Pixels


@dataclass(frozen=True)
class Protocol:
    name: str
    summary: str
    used_by: str
    channel: Channel
    grows_with_scale: bool = True
    extra_border: int = 0
    grey_as_luma: bool = False
    pools_rmse: bool = False

    def border(self, scale: int) -> int:
        return scale * self.grows_with_scale + self.extra_border

    def pair(self, sr: Pixels, hr: Pixels, scale: int, *, grey_file: bool = False) -> Pair:
        return Pair(sr, hr, self.border(scale), "grey" if grey_file and self.grey_as_luma else self.channel)

    def mean(self, metric: str, scores: Sequence[float]) -> float:
        if self.pools_rmse and metric == "rmse":
            return math.sqrt(fmean(score**2 for score in scores))
        return fmean(scores)


PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol(
            "y", "Luma, not rounded; a border as wide as the scale", "RCAN, SwinIR, BasicSR with Y on", "y"
        ),
        Protocol(
            "y-classic",
            "Luma rounded to 8 bits, and a grey file's own values; a border as wide as the scale",
            "SRCNN, SelfExSR",
            "rounded-y",
            grey_as_luma=True,
        ),
        Protocol("rgb", "RGB; a border as wide as the scale", "NTIRE, BasicSR's default", "rgb"),
        Protocol("edsr-div2k", "RGB; a border of the scale + 6", "EDSR on DIV2K", "rgb", extra_border=6),
        Protocol(
            "pirm",
            "Rounded luma; a border of 4; RMSE is the root of the mean MSE",
            "PIRM 2018",
            "rounded-y",
            grows_with_scale=False,
            extra_border=4,
            pools_rmse=True,
        ),
    )
}


def require_scorable(subject: str, size: Sequence[int], border: int, metrics: Iterable[Metric]) -> None:
    for metric in metrics:
        if min(size) < (least := metric.min_size + 2 * border):
            raise InputError(
                f"{subject} is {size[1]}x{size[0]}, too small for {metric.name}, which needs "
                f"{least} px a side. Leave out the image or the metric."
            )
