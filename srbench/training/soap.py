"""SOAP (Vyas et al., 2024): Adam, run in the eigenbasis of each weight tensor's gradient covariance.

Convolutions over neighbouring pixels are badly conditioned. This removes most of that, which matters
most where steps are few, as on a CPU.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

MOMENTUM = 0.9
MEMORY = 0.99
EPSILON = 1e-8
REFRESH_EVERY = 10


class Soap(torch.optim.Optimizer):
    """For convolution weights. `step` can be replayed by a CUDA graph; `refresh_bases` cannot."""

    def __init__(self, weights: Iterable[nn.Parameter]) -> None:
        self.weights = list(weights)
        device = self.weights[0].device
        super().__init__(self.weights, {"lr": torch.zeros((), device=device)})
        for weight in self.weights:
            shape = _by_axis(weight).shape
            self.state[weight] = {
                "count": torch.zeros((), device=device),
                "mean": torch.zeros(shape, device=device),
                "square": torch.zeros(shape, device=device),
                "covariances": [torch.zeros(size, size, device=device) for size in shape],
                "bases": [torch.eye(size, device=device) for size in shape],
            }

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for weight in self.weights:
            if weight.grad is None:
                continue
            state, gradient = self.state[weight], _by_axis(weight.grad)
            count, bases = state["count"].add_(1), state["bases"]
            mean = state["mean"].lerp_(gradient, 1 - MOMENTUM)
            square = state["square"].lerp_(_rotate(gradient, bases).square_(), 1 - MEMORY)
            spread = (square / (1 - MEMORY**count)).sqrt_().add_(EPSILON)
            # A new basis leaves `square` stale for a few steps; the clamp bounds what that can do.
            direction = (_rotate(mean, bases) / spread).clamp_(-1, 1)
            update = _rotate(direction, [basis.T for basis in bases]).reshape(weight.shape)
            weight.addcmul_(update, self.param_groups[0]["lr"] / (1 - MOMENTUM**count), value=-1)
            for axis, covariance in enumerate(state["covariances"]):
                rows = gradient.movedim(axis, 0).reshape(len(covariance), -1)
                covariance.addmm_(rows, rows.T, beta=MEMORY, alpha=1 - MEMORY)

    def refresh_bases(self, step: int) -> None:
        """Call it after every step. Once the covariances have settled, it works only now and then."""
        if step >= REFRESH_EVERY and step % REFRESH_EVERY:
            return
        for state in self.state.values():
            for basis, covariance in zip(state["bases"], state["covariances"], strict=True):
                if covariance.isfinite().all():  # else the trainer is about to report the divergence
                    basis.copy_(torch.linalg.eigh(covariance.double()).eigenvectors)


def _by_axis(weight: Tensor) -> Tensor:
    """(outputs, inputs, kernel positions), less any axis of length one."""
    return weight.flatten(2).squeeze()


def _rotate(tensor: Tensor, bases: list[Tensor]) -> Tensor:
    # Each product uses up the first axis and appends its result, so the axes end in their old order.
    for basis in bases:
        tensor = torch.tensordot(tensor, basis, ([0], [0]))
    return tensor
