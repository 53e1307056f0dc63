"""Hashes of weights, whatever file, device or memory layout they came from."""

import hashlib
from collections.abc import Mapping

import torch
from torch import Tensor, nn


def tensors_hash(tensors: Mapping[str, Tensor]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(tensors[name].detach().cpu().contiguous().flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()


def state_hash(network: nn.Module) -> str:
    return tensors_hash(dict([*network.named_parameters(), *network.named_buffers()]))
