"""What a method's output must be before it is scored."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from srbench.conventions import BOUNDS
from srbench.images.tensors import in_another_range

# The mean error within which an output, mapped from another range, plainly shows its input.
LIKENESS = 0.03
SAMPLING = 4


class BadOutputError(Exception):
    """A method returned something that cannot be scored."""


class Checked(nn.Module):
    """Checks each call, since a tile, an ensemble or back-projection could hide what is wrong with it."""

    def __init__(self, network: nn.Module, scale: int, *, has_range_option: bool) -> None:
        super().__init__()
        self.network, self.scale, self.has_range_option = network, scale, has_range_option

    def forward(self, lr: Tensor) -> Tensor:
        sr = self.network(lr)
        check_output(sr, lr.shape[2:], self.scale)
        if in_another_range(sr) or (self.has_range_option and _is_rescaled(sr, lr)):
            remedy = ". Set range= (and output_range= where they differ) to one of: " + ", ".join(BOUNDS)
            raise BadOutputError(
                f"the output runs from {sr.min():.3g} to {sr.max():.3g}, not from 0 to 1"
                + remedy * self.has_range_option
            )
        return sr.float()


def check_output(sr: object, lr_size: Sequence[int], scale: int, batch: int = 1) -> None:
    shape = (batch, 3, lr_size[0] * scale, lr_size[1] * scale)
    if not isinstance(sr, Tensor) or not sr.is_floating_point():
        kind = sr.dtype if isinstance(sr, Tensor) else type(sr).__name__
        raise BadOutputError(f"the output is {kind}, not a float tensor in [0, 1]")
    if sr.shape != shape:
        raise BadOutputError(f"the output has shape {tuple(sr.shape)}, not {shape}")
    # Before any clamp, which would hide an overflow as white or black. NaN and infinity both reach the sum.
    if not sr.sum(dtype=torch.float32).isfinite():
        raise BadOutputError("the output has values that are not finite")


def _is_rescaled(sr: Tensor, lr: Tensor) -> bool:
    """Finds what the values alone do not show, such as a bright image on the -1..1 scale."""
    scale = sr.shape[2] // lr.shape[2]
    small, lr = F.avg_pool2d(sr.float(), scale, stride=SAMPLING * scale), lr[..., ::SAMPLING, ::SAMPLING]
    as_is, *mended = (
        float(F.l1_loss(values, lr)) for values in (small, (small + 1) / 2, small * 2 - 1, small * 255)
    )
    return min(mended) < LIKENESS < as_is - min(mended)
