"""`srbench.score`: the harness's metrics on images in memory."""

import math
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np
import torch
from PIL.Image import Image

from srbench.devices import choose_device, isolated
from srbench.errors import InputError, look_up
from srbench.hookspecs import Pair, Pixels
from srbench.images.pixels import crop_to_scale, is_grey, to_rgb
from srbench.images.tensors import in_another_range, quantize
from srbench.metrics.protocols import PROTOCOLS, require_scorable
from srbench.registry import installed
from srbench.specs import parse_metric, split_names

# An HR image is not network output, so it may pass its range by rounding error only.
HR_SLACK = 1e-3


def score(
    sr: Any,
    hr: Any,
    scale: int = 4,
    *,
    protocol: str = "y",
    metrics: str | Iterable[str] = ("psnr", "ssim"),
    device: str = "cpu",
) -> dict[str, float]:
    """Scores one output against its HR image, just as a run would.

    Each is uint8, or float in [0, 1]; RGB or grey. An array or PIL image is (H, W, 3) or (H, W), and a tensor
    is (3, H, W), (1, 3, H, W) or their one-channel forms. `device` is where the metrics run.
    """
    if scale < 1:
        raise InputError(f"scale must be at least 1, not {scale}.")
    rules = look_up("protocol", protocol, PROTOCOLS)
    chosen = [parse_metric(name, installed().metrics) for name in split_names(metrics)]
    output, whole = _as_pixels(sr, "sr"), _as_pixels(hr, "hr")
    one_channel = _has_one_channel(sr, output)
    if output.shape == whole.shape:
        output = crop_to_scale(output, scale)
    target = crop_to_scale(whole, scale)
    if output.shape != target.shape:
        sizes = [f"{image.shape[1]}x{image.shape[0]}" for image in (output, target)]
        raise InputError(f"sr is {sizes[0]}, but hr cropped for x{scale} is {sizes[1]}. Check the scale.")
    require_scorable("The image", target.shape[:2], rules.border(scale), [spec.metric for spec in chosen])
    if one_channel and (target != target[..., :1]).any():
        raise InputError('sr has one channel, but hr is in colour. Give two luma planes, and protocol="rgb".')
    where = choose_device(device)
    pair = rules.pair(output, target, scale, grey_file=_has_one_channel(hr, whole))
    with isolated(where, seed=0):
        return {metric.name: float(_scorer(metric.name, where)(pair)) for metric in chosen}


@cache
def _scorer(metric: str, device: torch.device) -> Callable[[Pair], float]:
    return parse_metric(metric, installed().metrics).load(device)


def _has_one_channel(image: Any, pixels: Pixels) -> bool:
    return is_grey(image) if isinstance(image, Image) else math.prod(np.shape(image)) < pixels.size


def _as_pixels(image: Any, role: str) -> Pixels:
    if isinstance(image, torch.Tensor):
        tensor = image.detach().squeeze(0) if image.ndim == 4 else image.detach()
        tensor = tensor.permute(1, 2, 0) if tensor.ndim == 3 else tensor
        array = (tensor.float() if tensor.is_floating_point() else tensor).cpu().numpy()
    else:
        array = np.asarray(to_rgb(image, role) if isinstance(image, Image) else image)
    array = array[..., None] if array.ndim == 2 else array
    if array.ndim != 3 or array.shape[2] not in (1, 3) or not array.size:
        raise InputError(
            f"{role} has shape {tuple(np.shape(image))}. Give one image: (H, W, 3), or a (3, H, W) tensor."
        )
    if array.dtype.kind == "f":
        array = _quantized(array, role)
    elif array.dtype != np.uint8:
        raise InputError(f"{role} has type {array.dtype}. Give uint8, or floats in [0, 1].")
    return np.ascontiguousarray(np.broadcast_to(array, (*array.shape[:2], 3)))


def _quantized(array: Any, role: str) -> Pixels:
    low, high = array.min(), array.max()
    if not np.isfinite([low, high]).all():
        raise InputError(f"{role} has values that are not finite.")
    values = torch.from_numpy(np.require(array, np.float32, ["C", "W"]))
    outside = low < -HR_SLACK or high > 1 + HR_SLACK
    if outside and (role == "hr" or in_another_range(values.permute(2, 0, 1))):
        raise InputError(f"{role} runs from {low:.3g} to {high:.3g}. Give floats in [0, 1], or uint8.")
    return quantize(values.flatten(1)).view(values.shape).numpy()
