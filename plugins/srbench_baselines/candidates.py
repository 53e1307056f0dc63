"""For each kind of baseline, the networks that a third-party checkpoint could have been saved from.

Each function takes the checkpoint's tensors and a scale. It reads the network's depth and width from the
tensors, and yields one candidate for each input range that is in common use.
"""

from collections.abc import Iterator

import torch
from torch import Tensor

from srbench_baselines.edsr import DIV2K_MEAN, Edsr
from srbench_baselines.luma_networks import Espcn, Fsrcnn, Srcnn
from srbench_common import Candidate, Generator, shuffle_factors

Tensors = dict[str, Tensor]


def srcnn_candidates(tensors: Tensors, scale: int) -> Iterator[Candidate]:
    yield Candidate(Srcnn(scale), tensors)


def espcn_candidates(tensors: Tensors, scale: int) -> Iterator[Candidate]:
    yield Candidate(Espcn(scale), tensors)


def fsrcnn_candidates(tensors: Tensors, scale: int) -> Iterator[Candidate]:
    # Two convolutions come before the mapping layers, and two after them.
    mappings = max(0, len(_conv_weights(tensors)) - 4)
    yield Candidate(Fsrcnn(scale, mappings), tensors, {"mappings": mappings})


def resnet_candidates(tensors: Tensors, scale: int) -> Iterator[Candidate]:
    blocks = _count_blocks(tensors, scale)
    yield Candidate(Generator(scale, blocks, centred=False), tensors, {"blocks": blocks, "range": "0..1"})
    yield Candidate(Generator(scale, blocks, centred=True), tensors, {"blocks": blocks, "range": "-1..1"})


def edsr_candidates(tensors: Tensors, scale: int) -> Iterator[Candidate]:
    tensors = _without_mean_shifts(tensors)
    blocks = _count_blocks(tensors, scale)
    width = max((weight.shape[1] for weight in _conv_weights(tensors)), default=1)
    for peak in (255, 1):
        # A network for values up to `peak` becomes one for [0, 1] when its biases are divided by `peak`.
        rescaled = {name: tensor / peak if tensor.ndim == 1 else tensor for name, tensor in tensors.items()}
        architecture = {"blocks": blocks, "width": width, "range": f"0..{peak}"}
        yield Candidate(Edsr(scale, blocks, width), rescaled, architecture)


def _conv_weights(tensors: Tensors) -> list[Tensor]:
    return [tensor for tensor in tensors.values() if tensor.ndim == 4]


def _count_blocks(tensors: Tensors, scale: int) -> int:
    # Outside the blocks are the first convolution, the one after the blocks, the last, and the upsamplers'.
    outside_blocks = 3 + len(shuffle_factors(scale))
    return max(1, (len(_conv_weights(tensors)) - outside_blocks) // 2)


def _without_mean_shifts(tensors: Tensors) -> Tensors:
    """Drops the two fixed 1x1 convolutions with which EDSR's authors subtract and add DIV2K's mean colour.

    Any other 1x1 convolution stays. It will find no partner in the network, so the file is refused.
    """
    kept = dict(tensors)
    for name, weight in tensors.items():
        bias_name = name.removesuffix("weight") + "bias"
        if bias_name in tensors and _is_mean_shift(weight, tensors[bias_name]):
            del kept[name], kept[bias_name]
    return kept


def _is_mean_shift(weight: Tensor, bias: Tensor) -> bool:
    if weight.shape != (3, 3, 1, 1) or bias.shape != (3,):
        return False
    mean = torch.tensor(DIV2K_MEAN)
    bias_is_mean = any(torch.allclose(bias.abs().float(), peak * mean, rtol=1e-3) for peak in (255, 1))
    return bias_is_mean and torch.equal(weight.squeeze(), torch.eye(3))
