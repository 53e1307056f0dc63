"""Each kind of baseline network: how it is built, made fast, and read from other people's checkpoints."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from srbench_baselines.edsr import DIV2K_MEAN, Edsr
from srbench_baselines.light import Espcn, Fsrcnn, ShuffledFsrcnn, Srcnn
from srbench_common import (
    FOLDING_DESCRIPTION,
    Candidate,
    FoldedGenerator,
    Generator,
    fold_for_inference,
    shuffle_factors,
)

Tensors = dict[str, Tensor]


@dataclass(frozen=True)
class Folding:
    for_training: Callable[[Any], nn.Module]
    for_inference: Callable[[Any], nn.Module]
    description: str


@dataclass(frozen=True)
class Family:
    build: Callable[..., nn.Module]
    """Takes the scale, and the options that shape the network."""
    readings: Callable[[Tensors, int], Iterator[Candidate]]
    """The networks that a file's tensors could belong to at a scale."""
    luma_only: bool = False
    folding: Folding | None = None


def _kernels(tensors: Tensors) -> list[Tensor]:
    return [tensor for tensor in tensors.values() if tensor.ndim == 4]


def _blocks(tensors: Tensors, scale: int) -> int:
    """Two convs make a block. The others are the head, the tail, one after the blocks and the upsamplers."""
    return max(1, (len(_kernels(tensors)) - 3 - len(shuffle_factors(scale))) // 2)


def _srcnn_readings(tensors: Tensors, scale: int) -> Iterator[Candidate]:
    yield Candidate(Srcnn(scale), tensors)


def _espcn_readings(tensors: Tensors, scale: int) -> Iterator[Candidate]:
    yield Candidate(Espcn(scale), tensors)


def _fsrcnn_readings(tensors: Tensors, scale: int) -> Iterator[Candidate]:
    mappings = max(0, len(_kernels(tensors)) - 4)
    yield Candidate(Fsrcnn(scale, mappings), tensors, {"mappings": mappings})


def _resnet_readings(tensors: Tensors, scale: int) -> Iterator[Candidate]:
    blocks = _blocks(tensors, scale)
    for centred, span in ((False, "0..1"), (True, "-1..1")):
        yield Candidate(Generator(scale, blocks, centred=centred), tensors, {"blocks": blocks, "range": span})


def _edsr_readings(tensors: Tensors, scale: int) -> Iterator[Candidate]:
    tensors = _without_mean_shifts(tensors)
    shape = {
        "blocks": _blocks(tensors, scale),
        "width": max((kernel.shape[1] for kernel in _kernels(tensors)), default=1),
    }
    for peak in (255, 1):
        rescaled = {name: tensor / peak if tensor.ndim == 1 else tensor for name, tensor in tensors.items()}
        yield Candidate(Edsr(scale, **shape), rescaled, {**shape, "range": f"0..{peak}"})


def _without_mean_shifts(tensors: Tensors) -> Tensors:
    """The authors store DIV2K's mean as two fixed 1x1 convs. Any other such conv stays, and is refused."""
    kept, mean = dict(tensors), torch.tensor(DIV2K_MEAN)
    for name, weight in tensors.items():
        bias = tensors.get(bias_name := name.removesuffix("weight") + "bias")
        if bias is None or (weight.shape, bias.shape) != ((3, 3, 1, 1), (3,)):
            continue
        is_mean = any(torch.allclose(bias.abs().float(), peak * mean, rtol=1e-3) for peak in (255, 1))
        if is_mean and torch.equal(weight.squeeze(), torch.eye(3)):
            del kept[name], kept[bias_name]
    return kept


SHUFFLING = "the transposed conv as a smaller conv and a pixel shuffle"
RESNET = Family(
    Generator, _resnet_readings, folding=Folding(FoldedGenerator, fold_for_inference, FOLDING_DESCRIPTION)
)
FAMILIES = {
    "srcnn": Family(Srcnn, _srcnn_readings, luma_only=True),
    "fsrcnn": Family(Fsrcnn, _fsrcnn_readings, True, Folding(ShuffledFsrcnn, ShuffledFsrcnn, SHUFFLING)),
    "espcn": Family(Espcn, _espcn_readings, luma_only=True),
    "srresnet": RESNET,
    "srgan": RESNET,
    "wsrgan": RESNET,
    "edsr": Family(Edsr, _edsr_readings),
}
