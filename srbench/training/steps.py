"""The parts of one optimisation step, for training and for zero-shot fits.

A step runs in bf16 if the device supports that natively, and on CUDA it is replayed as a CUDA graph.
"""

import gc
import os
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import TypeAlias

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from srbench.errors import look_up

Losses: TypeAlias = dict[str, Tensor]
"""The terms of a loss by name, each a scalar that is already weighted."""

# Steps that run normally before a graph is captured, to allocate the optimiser's state and cuDNN's memory.
EAGER_STEPS = 3


def fit_precision(device: torch.device) -> str:
    """The precision of optimisation steps on this device: "bf16" or "fp32"."""
    if chosen := os.environ.get("SRBENCH_FIT_PRECISION"):
        return look_up("SRBENCH_FIT_PRECISION", chosen, {"fp32": "fp32", "bf16": "bf16"})
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return "bf16" if native else "fp32"


def autocast(device: torch.device) -> torch.autocast:
    """A context in which a forward pass runs at `fit_precision`."""
    enabled = fit_precision(device) == "bf16"
    # A cached copy of a weight would outlive the capture of a CUDA graph.
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled, cache_enabled=False)


def adam(parameters: Iterable[nn.Parameter], betas: tuple[float, float] = (0.9, 0.999)) -> Optimizer:
    """Fused Adam that a CUDA graph can replay. Give it a learning rate with `set_rate` before each step."""
    tensors = [parameter for parameter in parameters if parameter.requires_grad]
    rate = torch.zeros((), device=tensors[0].device)
    return torch.optim.Adam(tensors, rate, betas, fused=True, capturable=rate.is_cuda)


def set_rate(optimizer: Optimizer, rate: float) -> None:
    for group in optimizer.param_groups:
        group["lr"].fill_(rate)  # in place, because a CUDA graph keeps reading the same memory


def warm_then_decay(progress: float, warm_up: float, decay: float) -> float:
    """The learning rate as a share of its peak, when `progress` of the training (0 to 1) is done.

    It rises linearly during the first `warm_up` share, stays level, and falls to 0 in the last `decay` share.
    """
    return max(0.0, min(progress / warm_up, 1.0, (1 - progress) / decay))


def descend(losses: Mapping[str, Tensor], *optimizers: Optimizer) -> Losses:
    """Takes one gradient step on the sum of the losses, and returns them detached.

    Only these optimisers' parameters get gradients, so a generator's step leaves its discriminator alone.
    """
    parameters = []
    for optimizer in optimizers:
        optimizer.zero_grad()
        for group in optimizer.param_groups:
            parameters += group["params"]
    torch.stack(list(losses.values())).sum().backward(inputs=parameters)
    for optimizer in optimizers:
        optimizer.step()
    return {name: loss.detach() for name, loss in losses.items()}


class GraphedStep:
    """Calls `update(lr, hr)`. On CUDA, it is captured once as a CUDA graph, which later calls replay.

    `update` must therefore always get the same shapes and take the same branches. It must never copy a value
    to the CPU, as `item()` does.
    """

    def __init__(self, update: Callable[[Tensor, Tensor], Losses]) -> None:
        self.update = update
        self.calls = 0
        self.graph: torch.cuda.CUDAGraph | None = None

    def __call__(self, lr: Tensor, hr: Tensor) -> Losses:
        if not lr.is_cuda:
            return self.update(lr, hr)
        self.calls += 1
        if self.calls <= EAGER_STEPS:
            return self._warm_up(lr, hr)
        if self.graph is None:
            self.graph = self._capture(lr, hr)
        self.lr.copy_(lr)
        self.hr.copy_(hr)
        self.graph.replay()
        return {name: loss.clone() for name, loss in self.losses.items()}

    def _capture(self, lr: Tensor, hr: Tensor) -> torch.cuda.CUDAGraph:
        """Every replay will read `self.lr` and `self.hr`, and write to `self.losses`."""
        self.lr, self.hr = lr.clone(), hr.clone()
        graph = torch.cuda.CUDAGraph()
        gc.collect()  # freeing an earlier graph during the capture would make it fail
        with torch.cuda.graph(graph, stream=_side_stream(lr.device)):
            self.losses = self.update(self.lr, self.hr)
        return graph

    def _warm_up(self, lr: Tensor, hr: Tensor) -> Losses:
        torch.cuda.synchronize()
        with torch.cuda.stream(_side_stream(lr.device)):
            losses = self.update(lr, hr)
        torch.cuda.synchronize()
        return losses


@cache
def _side_stream(device: torch.device) -> torch.cuda.Stream:
    """A stream for each GPU. torch's default capture stream belongs to whichever GPU captured first."""
    return torch.cuda.Stream(device)
