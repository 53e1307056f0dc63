"""Loads a checkpoint that other code wrote into a built-in network, whatever its layers are called.

The shapes of the tensors do not reveal the input range, nor the scale of a network such as SRCNN. So every
network that the file could belong to is tried on one test picture, and the best is chosen. A file whose
tensors fit, but which does not upscale that picture well, is refused.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import skimage.data
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from srbench import InputError, Model
from srbench.files import sha256
from srbench.hookspecs import SCALES
from srbench.images.tensors import to_levels
from srbench.toolkit import enlarge, read_tensors
from srbench.toolkit.checkpoints import is_batch_norm_counter
from srbench.toolkit.luma import to_luma
from srbench.training.crops import make_pair

# A gain is the PSNR on the test picture minus bicubic's, in dB.
# A GAN loses up to about 3 dB. A wrong input range or activation loses far more.
MIN_GAIN = -5.0
# Weights are taken to be for another scale if they gain over this much there, and over twice as much.
CLEAR_GAIN = 0.5

Layer = dict[str, Tensor]
"""A layer's tensors by their role, such as `weight` and `bias`."""
LayerShapes = tuple[tuple[str, tuple[int, ...]], ...]
"""The role and shape of each of a layer's tensors."""


@dataclass(frozen=True)
class Candidate:
    """A network that a checkpoint may have been saved from, and the tensors to load into it."""

    network: nn.Module
    tensors: Mapping[str, Tensor]
    architecture: Mapping[str, Any] = field(default_factory=dict)


def third_party_model(
    path: Path,
    candidates: Callable[[dict[str, Tensor], int], Iterable[Candidate]],
    *,
    method: str,
    scale: int,
    luma_only: bool = False,
) -> Model:
    """Loads the file into the candidate that upscales best.

    `candidates` takes the file's tensors and a scale. Every scale is tried, so that weights for another
    scale than the run's are recognised.
    """
    tensors = read_tensors(path)
    best: dict[int, Candidate] = {}
    gains: dict[int, float] = {}
    mismatches: dict[int, str] = {}
    for tried_scale in SCALES:
        for candidate in candidates(tensors, tried_scale):
            if mismatch := _load_by_shape(candidate):
                mismatches[tried_scale] = mismatch
                continue
            gain = _gain_over_bicubic(candidate.network, tried_scale, luma_only)
            if gain > gains.get(tried_scale, -math.inf):
                best[tried_scale] = candidate
                gains[tried_scale] = gain
    if not best and scale in mismatches:
        raise InputError(
            f"{path} does not hold {method}: {mismatches[scale]}. "
            f"If it holds another architecture, try checkpoint:path={path}."
        )
    likeliest = _likeliest_scale(gains, scale)
    if likeliest != scale:
        raise InputError(f"{path} holds {method} for x{likeliest}, not x{scale}. Give --scale {likeliest}.")
    if gains.get(scale, -math.inf) < MIN_GAIN:
        raise InputError(
            f"The tensors in {path} fit {method}, but its output is then far worse than bicubic. The file "
            "holds another variant, or is not trained. Run it with its own code: python:factory=FILE@NAME."
        )
    return Model(
        network=best[scale].network,
        origin=path.name,
        training_data="unknown",
        weights_sha256=sha256(path),
        card={"architecture": dict(best[scale].architecture)},
    )


def _likeliest_scale(gains: dict[int, float], requested: int) -> int:
    """The requested scale, unless the weights do not fit it or clearly do better at another."""
    if not gains:
        return requested
    best = max(gains, key=lambda scale: gains[scale])
    if requested not in gains or gains[best] > max(2 * gains[requested], CLEAR_GAIN):
        return best
    return requested


def _load_by_shape(candidate: Candidate) -> str | None:
    """Pairs the file's layers with the network's layers of the same shapes, in order, and copies them.

    If a layer on either side has no partner, nothing is copied, and the mismatch is returned in words.
    """
    state = candidate.network.state_dict()
    tensors = candidate.tensors
    if tensors.keys() <= state.keys():
        # The file uses the network's own names. They give the order, which safetensors does not keep.
        tensors = {name: tensors[name] for name in state if name in tensors}
    in_network = _layers_by_shapes(state)
    in_file = _layers_by_shapes(tensors)
    for shapes in [*in_network, *in_file]:
        needed, found = len(in_network[shapes]), len(in_file[shapes])
        if needed != found:
            layer = " and ".join(f"{role} {shape}" for role, shape in shapes)
            return f"it has {found} layers of {layer}, where the network has {needed}"
    for shapes, layers in in_network.items():
        for target, source in zip(layers, in_file[shapes], strict=True):
            for role, tensor in target.items():
                tensor.copy_(source[role].detach())
    return None


def _layers_by_shapes(tensors: Mapping[str, Tensor]) -> dict[LayerShapes, list[Layer]]:
    layers: dict[str, Layer] = defaultdict(dict)
    for name, tensor in tensors.items():
        if not is_batch_norm_counter(name):
            layer_name, _, role = name.rpartition(".")
            layers[layer_name][role] = tensor
    groups = defaultdict(list)
    for layer in layers.values():
        shapes = sorted((role, tuple(tensor.shape)) for role, tensor in layer.items())
        groups[tuple(shapes)].append(layer)
    return groups


@torch.no_grad()
def _gain_over_bicubic(network: nn.Module, scale: int, luma_only: bool) -> float:
    lr, hr = make_pair(to_levels(skimage.data.astronaut()[40:232, 130:322]), scale)
    if luma_only:
        lr, hr = to_luma(lr), to_luma(hr)
    inside = (..., slice(16, -16), slice(16, -16))
    bicubic_error = F.mse_loss(enlarge(lr, scale)[inside], hr[inside])
    network_error = F.mse_loss(network.eval()(lr)[inside], hr[inside])
    return float(10 * (bicubic_error / network_error).log10())
