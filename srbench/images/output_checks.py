"""Checks that a network's output can be scored."""

from collections.abc import Sequence

import torch
from torch import Tensor


class BadOutputError(Exception):
    """A method returned something that cannot be scored."""


def check_output(sr: object, lr_size: Sequence[int], scale: int, batch: int = 1) -> None:
    """Raises `BadOutputError` unless `sr` is a finite float RGB batch, `scale` times the input size."""
    shape = (batch, 3, lr_size[0] * scale, lr_size[1] * scale)
    if not isinstance(sr, Tensor) or not sr.is_floating_point():
        kind = sr.dtype if isinstance(sr, Tensor) else type(sr).__name__
        raise BadOutputError(f"the output is {kind}, not a float tensor in [0, 1]")
    if sr.shape != shape:
        raise BadOutputError(f"the output has shape {tuple(sr.shape)}, not {shape}")
    # Check before any clamp, which would hide an overflow as white or black.
    # One NaN or infinite value is enough to make the sum not finite.
    if not sr.sum(dtype=torch.float32).isfinite():
        raise BadOutputError("the output has values that are not finite")
