"""Modules that a run puts around a network: to compile it, to set its precision, and to check its output."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from srbench.conventions import BOUNDS
from srbench.engine.request import PRECISIONS
from srbench.images.output_checks import BadOutputError, check_output
from srbench.images.tensors import in_another_range

MOST_COMPILATIONS = 1024
# An output that is this near to its input, in mean error, plainly shows the same picture.
SAME_PICTURE_ERROR = 0.03
# Only every fourth LR pixel is compared, which is enough to tell the range.
SAMPLING_STEP = 4


class Compiled(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = torch.compile(network)

    def forward(self, lr: Tensor) -> Tensor:
        # torch counts compilations per function, and methods share their wrappers' functions. Past its
        # default limit it would silently run the later methods uncompiled.
        with torch._dynamo.config.patch(
            recompile_limit=MOST_COMPILATIONS,
            accumulated_recompile_limit=MOST_COMPILATIONS,
            fail_on_recompile_limit_hit=True,
        ):
            return self.network(lr)


class AtPrecision(nn.Module):
    def __init__(self, network: nn.Module, precision: str) -> None:
        super().__init__()
        self.network = network
        self.dtype = getattr(torch, PRECISIONS[precision])

    def forward(self, lr: Tensor) -> Tensor:
        with torch.autocast(lr.device.type, self.dtype):
            sr = self.network(lr)
        # Anything but a float tensor is passed on as it is, for `Checked` to name.
        return sr.float() if isinstance(sr, Tensor) and sr.is_floating_point() else sr


class Checked(nn.Module):
    """Checks the output of each call, since tiles, an ensemble or back-projection could hide a fault."""

    def __init__(self, network: nn.Module, scale: int, *, has_range_option: bool) -> None:
        super().__init__()
        self.network = network
        self.scale = scale
        self.has_range_option = has_range_option

    def forward(self, lr: Tensor) -> Tensor:
        sr = self.network(lr)
        check_output(sr, lr.shape[2:], self.scale)
        if in_another_range(sr) or (self.has_range_option and self._matches_input_in_another_range(sr, lr)):
            message = f"the output runs from {sr.min():.3g} to {sr.max():.3g}, not from 0 to 1"
            if self.has_range_option:
                message += (
                    f". Set range= (and output_range= where they differ) to one of: {', '.join(BOUNDS)}"
                )
            raise BadOutputError(message)
        return sr.float()

    def _matches_input_in_another_range(self, sr: Tensor, lr: Tensor) -> bool:
        """Finds what the values alone do not show, such as a bright image on the -1..1 scale."""
        shrunk = F.avg_pool2d(sr.float(), self.scale, stride=SAMPLING_STEP * self.scale)
        lr = lr[..., ::SAMPLING_STEP, ::SAMPLING_STEP]
        error_as_it_is = float(F.l1_loss(shrunk, lr))
        converted = [(shrunk + 1) / 2, shrunk * 2 - 1, shrunk * 255]
        error_converted = min(float(F.l1_loss(values, lr)) for values in converted)
        return error_converted < SAME_PICTURE_ERROR and error_as_it_is - error_converted > SAME_PICTURE_ERROR
