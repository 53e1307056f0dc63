"""Wraps a network that was not written for srbench, so that it takes and returns RGB in [0, 1]."""

from collections.abc import Callable
from copy import deepcopy

import torch
from torch import Tensor, nn

from srbench.conventions import BOUNDS, Conventions
from srbench.toolkit.luma import OnLuma, PreUpscaled


def adapt(network: Callable[[Tensor], Tensor], conventions: Conventions, scale: int) -> nn.Module:
    """Wrap a network so that it takes LR and returns its upscale, both as RGB in [0, 1].

    Args:
        network: A module or a function that maps one batch of images to another.
        conventions: How the network differs: its range of values, and whether it takes only luma or an
            input that is already upscaled.
        scale: The upscaling factor.

    Returns:
        A module that can serve as `Model.network`.

    Example:
        >>> import torch
        >>> from srbench import Conventions
        >>> from srbench.toolkit import adapt
        >>> network = adapt(torch.nn.Upsample(scale_factor=2), Conventions(range="0..255"), scale=2)
        >>> network(torch.ones(1, 3, 8, 8)).max()
        tensor(1.)
    """
    adapted: nn.Module = InOwnRange(network, conventions)
    if conventions.upscaled:
        adapted = PreUpscaled(adapted, scale)
    if conventions.luma:
        adapted = OnLuma(adapted, scale)
    return adapted


class InOwnRange(nn.Module):
    """Converts the input to the network's range of values, and its output back to [0, 1]."""

    def __init__(self, network: Callable[[Tensor], Tensor], conventions: Conventions) -> None:
        super().__init__()
        self.network = network
        self.input_range = BOUNDS[conventions.range]
        self.output_range = BOUNDS[conventions.output_range or conventions.range]
        self.layout = torch.channels_last

    def forward(self, lr: Tensor) -> Tensor:
        low, high = self.input_range
        sr = self._call_network(lr * (high - low) + low)
        if not isinstance(sr, Tensor) or not sr.is_floating_point():
            kind = getattr(sr, "dtype", type(sr).__name__)
            raise TypeError(f"the network returns {kind}, not a float tensor")
        if self.output_range == (0, 1):
            return sr
        low, high = self.output_range
        return (sr - low) / (high - low)

    def _call_network(self, x: Tensor) -> Tensor:
        """Uses the faster channels-last layout, unless the network calls `view` and so fails in it."""
        if self.layout == torch.channels_last:
            try:
                return self.network(x.clone())
            except RuntimeError as error:
                if "view size is not compatible" not in str(error):
                    raise
            self._switch_to_contiguous_layout()
        return self.network(x.clone(memory_format=self.layout))

    def _switch_to_contiguous_layout(self) -> None:
        self.layout = torch.contiguous_format
        with torch.inference_mode(False):
            for parameter in self.parameters():
                parameter.data = parameter.data.clone(memory_format=self.layout)


def copy_module(network: nn.Module) -> nn.Module:
    """A deep copy that also works for layers that hold a computed tensor, as weight norm leaves on them."""
    # deepcopy refuses such tensors, so it is handed a detached stand-in for each.
    stand_ins = {}
    for module in network.modules():
        for value in vars(module).values():
            if isinstance(value, Tensor) and not value.is_leaf:
                stand_ins[id(value)] = value.detach()
    return deepcopy(network, stand_ins)
