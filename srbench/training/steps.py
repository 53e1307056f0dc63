"""One optimisation step, as fast as the device allows: in bf16 where it is native, on CUDA as a graph."""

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

# Capture needs the optimiser's state and cuDNN's workspaces to exist already.
EAGER_STEPS = 3


def fit_precision(device: torch.device) -> str:
    if chosen := os.environ.get("SRBENCH_FIT_PRECISION"):
        return look_up("SRBENCH_FIT_PRECISION", chosen, {"fp32": "fp32", "bf16": "bf16"})
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return "bf16" if native else "fp32"


def autocast(device: torch.device) -> torch.autocast:
    # Cached casts would outlive a graph's capture.
    return torch.autocast(device.type, torch.bfloat16, fit_precision(device) == "bf16", cache_enabled=False)


def adam(parameters: Iterable[nn.Parameter], betas: tuple[float, float] = (0.9, 0.999)) -> Optimizer:
    """Fused Adam that a graph can replay. Give it a rate with `set_rate` before each step."""
    tensors = [parameter for parameter in parameters if parameter.requires_grad]
    rate = torch.zeros((), device=tensors[0].device)
    return torch.optim.Adam(tensors, rate, betas, fused=True, capturable=rate.is_cuda)


def set_rate(optimizer: Optimizer, rate: float) -> None:
    for group in optimizer.param_groups:
        group["lr"].fill_(rate)  # in place, where a graph will look for it


def warm_then_decay(progress: float, warm_up: float, decay: float) -> float:
    """The share of the peak rate at a point in [0, 1]: linear up, level, then linear down to zero."""
    return max(0.0, min(progress / warm_up, 1.0, (1 - progress) / decay))


def descend(losses: Mapping[str, Tensor], *optimizers: Optimizer) -> Losses:
    """Takes a step down the sum of the losses, and returns them detached."""
    parameters = [p for optimizer in optimizers for group in optimizer.param_groups for p in group["params"]]
    for optimizer in optimizers:
        optimizer.zero_grad()
    torch.stack(list(losses.values())).sum().backward(inputs=parameters)
    for optimizer in optimizers:
        optimizer.step()
    return {name: loss.detach() for name, loss in losses.items()}


class GraphedStep:
    """Calls `update(lr, hr)`. On CUDA its kernels are captured once and then replayed.

    So `update` must always get the same shapes, take the same branches and never read a value on the host.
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
            self.lr, self.hr, self.graph = lr.clone(), hr.clone(), torch.cuda.CUDAGraph()
            gc.collect()  # an earlier graph that is freed during this capture would spoil it
            with torch.cuda.graph(self.graph, stream=_side_stream(lr.device)):
                self.losses = self.update(self.lr, self.hr)
        self.lr.copy_(lr)
        self.hr.copy_(hr)
        self.graph.replay()
        return {name: loss.clone() for name, loss in self.losses.items()}

    def _warm_up(self, lr: Tensor, hr: Tensor) -> Losses:
        torch.cuda.synchronize()
        with torch.cuda.stream(_side_stream(lr.device)):
            losses = self.update(lr, hr)
        torch.cuda.synchronize()
        return losses


@cache
def _side_stream(device: torch.device) -> torch.cuda.Stream:
    """torch's own capture stream belongs to whichever GPU captured first."""
    return torch.cuda.Stream(device)
