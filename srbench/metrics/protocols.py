"""Protocols: the named conventions for which channels are scored, and how much border is cropped."""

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
    """Whether the cropped border is the scale plus `extra_border`, or `extra_border` alone."""
    extra_border: int = 0
    grey_as_luma: bool = False
    """Whether the values of a grey file are scored as they are, with no conversion to luma."""
    pools_rmse: bool = False
    """Whether a data set's RMSE is the root of the mean MSE, rather than the mean RMSE."""

    def border(self, scale: int) -> int:
        """How many pixels are cropped from each side."""
        return scale + self.extra_border if self.grows_with_scale else self.extra_border

    def pair(self, sr: Pixels, hr: Pixels, scale: int, *, grey_file: bool = False) -> Pair:
        channel: Channel = "grey" if grey_file and self.grey_as_luma else self.channel
        return Pair(sr, hr, self.border(scale), channel)

    def mean(self, metric: str, scores: Sequence[float]) -> float:
        """A data set's score, from the scores of its images."""
        if self.pools_rmse and metric == "rmse":
            return math.sqrt(fmean(score**2 for score in scores))
        return fmean(scores)


_PROTOCOLS = [
    Protocol(
        name="y",
        summary="Luma, not rounded; a border as wide as the scale",
        used_by="RCAN, SwinIR, BasicSR with Y on",
        channel="y",
    ),
    Protocol(
        name="y-classic",
        summary="Luma rounded to 8 bits, and a grey file's own values; a border as wide as the scale",
        used_by="SRCNN, SelfExSR",
        channel="rounded-y",
        grey_as_luma=True,
    ),
    Protocol(
        name="rgb",
        summary="RGB; a border as wide as the scale",
        used_by="NTIRE, BasicSR's default",
        channel="rgb",
    ),
    Protocol(
        name="edsr-div2k",
        summary="RGB; a border of the scale + 6",
        used_by="EDSR on DIV2K",
        channel="rgb",
        extra_border=6,
    ),
    Protocol(
        name="pirm",
        summary="Rounded luma; a border of 4; RMSE is the root of the mean MSE",
        used_by="PIRM 2018",
        channel="rounded-y",
        grows_with_scale=False,
        extra_border=4,
        pools_rmse=True,
    ),
]
PROTOCOLS = {protocol.name: protocol for protocol in _PROTOCOLS}


def require_scorable(subject: str, size: Sequence[int], border: int, metrics: Iterable[Metric]) -> None:
    """Raises `InputError` if an image of this height and width is too small for one of the metrics."""
    for metric in metrics:
        min_side = metric.min_size + 2 * border
        if min(size) < min_side:
            raise InputError(
                f"{subject} is {size[1]}x{size[0]}, too small for {metric.name}, which needs "
                f"at least {min_side} px a side. Leave out the image or the metric."
            )
