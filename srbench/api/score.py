"""`srbench.score`: srbench's metrics, for images in memory."""

import math
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL.Image import Image

from srbench.devices import choose_device, isolated
from srbench.errors import InputError, look_up
from srbench.hookspecs import Pixels, Scorer
from srbench.images.pixels import crop_to_scale, is_grey, to_rgb
from srbench.images.tensors import in_another_range, quantize
from srbench.metrics.protocols import PROTOCOLS, require_scorable
from srbench.registry import installed
from srbench.specs import MetricSpec, parse_metric, split_names

# How far rounding error may take an HR image outside [0, 1]. A network's output may overshoot further.
RANGE_TOLERANCE = 1e-3


def score(
    sr: Any,
    hr: Any,
    scale: int = 4,
    *,
    protocol: str = "y",
    metrics: str | Iterable[str] = ("psnr", "ssim"),
    device: str = "cpu",
) -> dict[str, float]:
    """Scores one output against its HR image, exactly as a run would.

    Each image is uint8, or float in [0, 1], and is RGB or grey. An array or a PIL image is shaped (H, W, 3)
    or (H, W). A tensor is shaped (3, H, W) or (1, 3, H, W), or has one channel in place of the three.

    Args:
        sr: The method's output. Floats are clipped and rounded to 8 bits.
        hr: The ground truth. It is cropped to a multiple of the scale, and so is an `sr` of the same size.
        scale: The upscaling factor. Under most protocols it is also the width of the cropped border.
        protocol: Which channels are scored and how much border is cropped, such as "y" or "rgb".
            `srbench list` shows all protocols.
        metrics: The metrics' names with any options, as a list or as one string with commas. Each metric is
            loaded at its first use, and reused by later calls.
        device: Where the metrics run: "cpu", "cuda", "cuda:N" or "auto".

    Returns:
        Each metric's score, by the metric's name.

    Raises:
        InputError: If a name is unknown, or the images cannot be scored against each other.

    Example:
        >>> import numpy as np
        >>> import srbench
        >>> hr = np.full((48, 64, 3), 100, np.uint8)
        >>> scores = srbench.score(hr + 2, hr, scale=4, protocol="rgb", metrics="psnr,mse")
        >>> round(scores["psnr"], 2), round(scores["mse"], 2)
        (42.11, 4.0)
    """
    if scale < 1:
        raise InputError(f"scale must be at least 1, not {scale}.")
    rules = look_up("protocol", protocol, PROTOCOLS)
    specs = {text: _metric_spec(text) for text in split_names(metrics)}
    sr_pixels = _as_pixels(sr, "sr")
    hr_pixels = _as_pixels(hr, "hr")
    output, target = _crop_to_same_size(sr_pixels, hr_pixels, scale)
    chosen = [spec.metric for spec in specs.values()]
    require_scorable("The image", target.shape[:2], rules.border(scale), chosen)
    if _has_one_channel(sr, sr_pixels) and _has_colour(target):
        raise InputError('sr has one channel, but hr is in colour. Give two luma planes, and protocol="rgb".')
    torch_device = choose_device(device)
    pair = rules.pair(output, target, scale, grey_file=_has_one_channel(hr, hr_pixels))
    with isolated(torch_device, seed=0):
        return {spec.name: float(_scorer(text, torch_device)(pair)) for text, spec in specs.items()}


@cache  # parsing would be a noticeable part of scoring a small image
def _metric_spec(text: str) -> MetricSpec:
    return parse_metric(text, installed().metrics)


@cache
def _scorer(text: str, device: torch.device) -> Scorer:
    return _metric_spec(text).load(device)


def _crop_to_same_size(sr: Pixels, hr: Pixels, scale: int) -> tuple[Pixels, Pixels]:
    if sr.shape == hr.shape:
        sr = crop_to_scale(sr, scale)
    hr = crop_to_scale(hr, scale)
    if sr.shape != hr.shape:
        raise InputError(
            f"sr is {sr.shape[1]}x{sr.shape[0]}, but hr cropped for x{scale} is {hr.shape[1]}x{hr.shape[0]}. "
            "Check the scale."
        )
    return sr, hr


def _has_one_channel(image: Any, as_rgb: Pixels) -> bool:
    if isinstance(image, Image):
        return is_grey(image)
    return math.prod(np.shape(image)) < as_rgb.size


def _has_colour(pixels: Pixels) -> bool:
    return bool((pixels != pixels[..., :1]).any())


def _as_pixels(image: Any, argument: str) -> Pixels:
    """Converts any image that `score` takes to 8-bit RGB. `argument` is its name in messages."""
    if isinstance(image, torch.Tensor):
        array = _tensor_as_array(image)
    elif isinstance(image, Image):
        array = to_rgb(image, argument)
    else:
        array = np.asarray(image)
    if array.ndim == 2:
        array = array[..., None]
    if array.ndim != 3 or array.shape[2] not in (1, 3) or not array.size:
        raise InputError(
            f"{argument} has shape {tuple(np.shape(image))}. "
            "Give one image: an (H, W, 3) array or a (3, H, W) tensor."
        )
    if array.dtype.kind == "f":
        array = _floats_as_uint8(array, argument)
    elif array.dtype != np.uint8:
        raise InputError(f"{argument} has type {array.dtype}. Give uint8, or floats in [0, 1].")
    return np.ascontiguousarray(np.broadcast_to(array, (*array.shape[:2], 3)))


def _tensor_as_array(tensor: torch.Tensor) -> NDArray[Any]:
    tensor = tensor.detach()
    if tensor.ndim == 4:
        tensor = tensor.squeeze(0)
    if tensor.ndim == 3:
        tensor = tensor.permute(1, 2, 0)
    if tensor.is_floating_point():
        tensor = tensor.float()  # numpy has no bfloat16
    return tensor.cpu().numpy()


def _floats_as_uint8(array: NDArray[Any], argument: str) -> Pixels:
    low, high = array.min(), array.max()
    if not np.isfinite([low, high]).all():
        raise InputError(f"{argument} has values that are not finite.")
    values = torch.from_numpy(np.require(array, np.float32, ["C", "W"]))
    out_of_range = low < -RANGE_TOLERANCE or high > 1 + RANGE_TOLERANCE
    if out_of_range and (argument == "hr" or in_another_range(values.permute(2, 0, 1))):
        raise InputError(f"{argument} runs from {low:.3g} to {high:.3g}. Give floats in [0, 1], or uint8.")
    return quantize(values.flatten(1)).view(values.shape).numpy()
