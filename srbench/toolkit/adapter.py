"""Brings a network that was not written for srbench under the method contract."""

from collections.abc import Callable
from copy import deepcopy

import torch
from torch import Tensor, nn

from srbench.cache.tensors import state_hash
from srbench.conventions import BOUNDS, Conventions
from srbench.hookspecs import Model
from srbench.toolkit.eval_mode import InEvalMode
from srbench.toolkit.luma import OnLuma, PreUpscaled


def adapt(network: Callable[[Tensor], Tensor], conventions: Conventions, scale: int) -> nn.Module:
    adapted: nn.Module = InOwnRange(network, conventions)
    adapted = PreUpscaled(adapted, scale) if conventions.upscaled else adapted
    return OnLuma(adapted, scale) if conventions.luma else adapted


class InOwnRange(nn.Module):
    def __init__(self, network: Callable[[Tensor], Tensor], conventions: Conventions) -> None:
        super().__init__()
        self.network = network
        self.takes = BOUNDS[conventions.range]
        self.returns = BOUNDS[conventions.output_range or conventions.range]
        self.layout = torch.channels_last

    def forward(self, lr: Tensor) -> Tensor:
        low, high = self.takes
        sr = self._call(lr * (high - low) + low)
        if not isinstance(sr, Tensor) or not sr.is_floating_point():
            raise TypeError(
                f"the network returns {getattr(sr, 'dtype', type(sr).__name__)}, not a float tensor"
            )
        low, high = self.returns
        return sr if (low, high) == (0, 1) else (sr - low) / (high - low)

    def _call(self, x: Tensor) -> Tensor:
        if self.layout == torch.channels_last:
            try:
                return self.network(x.clone())
            except RuntimeError as error:
                if "view size is not compatible" not in str(error):
                    raise
            # Channels-last is faster, but a network that calls `view` needs the layout it was written for.
            self.layout = torch.contiguous_format
            with torch.inference_mode(False):
                for parameter in self.parameters():
                    parameter.data = parameter.data.clone(memory_format=self.layout)
        return self.network(x.clone(memory_format=self.layout))


def in_memory_model(network: Callable[[Tensor], Tensor], conventions: Conventions, scale: int) -> Model:
    """The harness moves a module and switches its mode, so it gets a copy."""
    if isinstance(network, nn.Module):
        return Model(
            network=adapt(copy_module(network), conventions, scale),
            origin="the user's module",
            training_data="unknown",
            weights_sha256=state_hash(network),
        )
    adapted = adapt(InEvalMode(network), conventions, scale)
    return Model(network=adapted, origin="the user's function", training_data="unknown", opaque=True)


def copy_module(network: nn.Module) -> nn.Module:
    # deepcopy refuses a computed tensor, such as the one that weight norm leaves on its layer.
    attributes = (value for module in network.modules() for value in vars(module).values())
    computed = {id(v): v.detach() for v in attributes if isinstance(v, Tensor) and not v.is_leaf}
    return deepcopy(network, computed)
