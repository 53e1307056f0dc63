"""The network behind each baseline: how it is built, made faster, and matched to third-party weights."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from torch import nn

from srbench_baselines.candidates import (
    Tensors,
    edsr_candidates,
    espcn_candidates,
    fsrcnn_candidates,
    resnet_candidates,
    srcnn_candidates,
)
from srbench_baselines.edsr import Edsr
from srbench_baselines.luma_networks import Espcn, Fsrcnn, ShuffledFsrcnn, Srcnn
from srbench_common import FOLDING_DESCRIPTION, Candidate, FoldedGenerator, Generator, fold_for_inference


@dataclass(frozen=True, kw_only=True)
class Folding:
    """How the option `fold` turns a network into a faster module with the same output."""

    for_training: Callable[[Any], nn.Module]
    for_inference: Callable[[Any], nn.Module]
    description: str
    """Stored on the model's card, by which runs are compared, so the wording must stay."""


@dataclass(frozen=True, kw_only=True)
class Family:
    """A kind of network. Several methods can share one."""

    build: Callable[..., nn.Module]
    """Takes the scale, and the options that shape the network."""
    candidates: Callable[[Tensors, int], Iterator[Candidate]]
    """The networks that a third-party checkpoint could have been saved from, at a given scale."""
    luma_only: bool = False
    folding: Folding | None = None


FSRCNN = Family(
    build=Fsrcnn,
    candidates=fsrcnn_candidates,
    luma_only=True,
    folding=Folding(
        for_training=ShuffledFsrcnn,
        for_inference=ShuffledFsrcnn,
        description="the transposed conv as a smaller conv and a pixel shuffle",
    ),
)
RESNET = Family(
    build=Generator,
    candidates=resnet_candidates,
    folding=Folding(
        for_training=FoldedGenerator, for_inference=fold_for_inference, description=FOLDING_DESCRIPTION
    ),
)
FAMILIES = {
    "srcnn": Family(build=Srcnn, candidates=srcnn_candidates, luma_only=True),
    "fsrcnn": FSRCNN,
    "espcn": Family(build=Espcn, candidates=espcn_candidates, luma_only=True),
    "srresnet": RESNET,
    "srgan": RESNET,
    "wsrgan": RESNET,
    "edsr": Family(build=Edsr, candidates=edsr_candidates),
}
