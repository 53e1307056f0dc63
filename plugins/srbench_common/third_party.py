"""Other people's checkpoints of a known network, whatever their layers are called.

Tensors alone cannot tell an input range, or the scale of a network such as SRCNN. So each way to read the
file is tried on one picture, and a file that fits but does not upscale is refused.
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

from srbench.errors import InputError
from srbench.files import sha256
from srbench.hookspecs import SCALES, Model
from srbench.images.resize import enlarge
from srbench.images.tensors import to_levels
from srbench.toolkit.checkpoints import is_counter, read_tensors
from srbench.toolkit.luma import to_luma
from srbench.training.crops import make_pair

# In dB over bicubic. A GAN loses up to about 3; a wrong range or activation loses far more.
LEAST_GAIN = -5.0
CLEAR_GAIN = 0.5

Shapes = tuple[tuple[str, tuple[int, ...]], ...]


@dataclass(frozen=True)
class Candidate:
    """A network that a file may have been saved from."""

    network: nn.Module
    tensors: Mapping[str, Tensor]
    architecture: Mapping[str, Any] = field(default_factory=dict)


def third_party_model(
    path: Path,
    readings: Callable[[dict[str, Tensor], int], Iterable[Candidate]],
    *,
    method: str,
    scale: int,
    luma_only: bool = False,
) -> Model:
    """Loads the file under the reading that upscales best. Every tensor on both sides must find its match."""
    tensors = read_tensors(path)
    best: dict[int, tuple[float, Candidate]] = {}
    misfits = {}
    for tried in SCALES:
        for reading in readings(tensors, tried):
            if misfit := _load_by_shape(reading):
                misfits[tried] = misfit
            elif (gain := _gain(reading.network, tried, luma_only)) > best.get(tried, (-math.inf,))[0]:
                best[tried] = gain, reading
    if not best and scale in misfits:
        raise InputError(f"{path} does not hold {method}: {misfits[scale]}. Try checkpoint:path={path}.")
    gains = {tried: gain for tried, (gain, _) in best.items()}
    gain, likeliest = gains.get(scale, -math.inf), max(gains, key=gains.__getitem__, default=scale)
    if likeliest != scale and (scale not in gains or gains[likeliest] > max(2 * gain, CLEAR_GAIN)):
        raise InputError(f"{path} holds {method} for x{likeliest}, not x{scale}. Give --scale {likeliest}.")
    if gain < LEAST_GAIN:
        raise InputError(
            f"{path} has {method}'s shapes, but as {method} it is far worse than bicubic: it is another "
            "variant, or not trained. Run it with its own code, through python:factory=FILE@NAME."
        )
    reading = best[scale][1]
    return Model(
        network=reading.network,
        origin=path.name,
        training_data="unknown",
        weights_sha256=sha256(path),
        card={"architecture": dict(reading.architecture)},
    )


def _load_by_shape(reading: Candidate) -> str | None:
    """Pairs layers of the same shapes in their order. Returns what does not fit, if anything."""
    state, tensors = reading.network.state_dict(), reading.tensors
    if tensors.keys() <= state.keys():  # our own names, which safetensors does not keep in order
        tensors = {name: tensors[name] for name in state if name in tensors}
    ours, theirs = _by_shapes(state), _by_shapes(tensors)
    for shapes in [*ours, *theirs]:
        if len(ours[shapes]) != len(theirs[shapes]):
            layer = " and ".join(f"{role} {shape}" for role, shape in shapes)
            return (
                f"it has {len(theirs[shapes])} layers of {layer}, where the network has {len(ours[shapes])}"
            )
    for shapes, layers in ours.items():
        for target, source in zip(layers, theirs[shapes], strict=True):
            for role, tensor in target.items():
                tensor.copy_(source[role].detach())
    return None


def _by_shapes(tensors: Mapping[str, Tensor]) -> dict[Shapes, list[dict[str, Tensor]]]:
    layers: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for name, tensor in tensors.items():
        layer, _, role = name.rpartition(".")
        if not is_counter(name):
            layers[layer][role] = tensor
    groups = defaultdict(list)
    for parts in layers.values():
        groups[tuple(sorted((role, tuple(tensor.shape)) for role, tensor in parts.items()))].append(parts)
    return groups


@torch.no_grad()
def _gain(network: nn.Module, scale: int, luma_only: bool) -> float:
    lr, hr = make_pair(to_levels(skimage.data.astronaut()[40:232, 130:322]), scale)
    lr, hr = (to_luma(lr), to_luma(hr)) if luma_only else (lr, hr)
    inside = (..., slice(16, -16), slice(16, -16))
    bicubic, ours = (F.mse_loss(sr[inside], hr[inside]) for sr in (enlarge(lr, scale), network.eval()(lr)))
    return float(10 * (bicubic / ours).log10())
