"""`srbench.wrap`: the user's own network as a method, with no plugin written."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from srbench.engine.in_memory import in_memory_spec
from srbench.specs import MethodSpec

if TYPE_CHECKING:
    from torch import Tensor


def wrap(network: Callable[[Tensor], Tensor], label: str | None = None, **options: Any) -> MethodSpec:
    """Gives a label and options to an `nn.Module` or a function, for use as a method.

    Args:
        network: Maps a batch of LR images to their upscales. A run works on a copy of a module.
        label: What its rows are called. The default is the name of its class or function.
        **options: `range`, `output_range`, `luma` and `upscaled`, as `srbench.Conventions` describes them;
            `ensemble=8`; and `backproject=N`.

    Returns:
        A method that `run`, `explain`, `upscale` and `check_method` accept.

    Example:
        >>> import srbench
        >>> from torch import nn
        >>> ours = srbench.wrap(nn.Upsample(scale_factor=4), "ours", range="0..255")
        >>> srbench.run(ours, "sample", speed=False).summary["method"].tolist()
        ['ours']
    """
    return in_memory_spec(network, label, options)
