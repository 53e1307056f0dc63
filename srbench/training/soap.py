"""SOAP (Vyas et al., 2024): Adam, run in the eigenbasis of each weight tensor's gradient covariance.

Neighbouring pixels are strongly correlated, so fitting a convolution is a badly conditioned problem. SOAP
removes most of that. It matters most where there is time for few steps, as on a CPU.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

# Adam's decay rates for the gradient's running mean and running square. The covariances also use BETA2.
BETA1 = 0.9
BETA2 = 0.99
EPSILON = 1e-8
REFRESH_EVERY = 10


class Soap(torch.optim.Optimizer):
    """An optimiser for convolution weights. Give it a learning rate with `set_rate`.

    Call `refresh_bases` after every `step`. They are separate because a CUDA graph can replay only `step`.
    """

    def __init__(self, weights: Iterable[nn.Parameter]) -> None:
        self.weights = list(weights)
        device = self.weights[0].device
        super().__init__(self.weights, {"lr": torch.zeros((), device=device)})
        for weight in self.weights:
            shape = _as_three_axes(weight).shape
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
            if weight.grad is not None:
                self._update(weight, _as_three_axes(weight.grad))

    def _update(self, weight: Tensor, gradient: Tensor) -> None:
        state = self.state[weight]
        bases = state["bases"]
        count = state["count"].add_(1)
        mean = state["mean"].lerp_(gradient, 1 - BETA1)
        square = state["square"].lerp_(_rotate(gradient, bases).square_(), 1 - BETA2)
        spread = (square / (1 - BETA2**count)).sqrt_().add_(EPSILON)
        # After the bases change, `square` is out of date for a few steps. The clamp limits the harm.
        direction = (_rotate(mean, bases) / spread).clamp_(-1, 1)
        update = _rotate(direction, [basis.T for basis in bases]).reshape(weight.shape)
        weight.addcmul_(update, self.param_groups[0]["lr"] / (1 - BETA1**count), value=-1)
        for axis, covariance in enumerate(state["covariances"]):
            rows = gradient.movedim(axis, 0).reshape(len(covariance), -1)
            covariance.addmm_(rows, rows.T, beta=BETA2, alpha=1 - BETA2)

    def refresh_bases(self, step: int) -> None:
        """Recomputes the eigenbases: after each of the first steps, and later after every tenth."""
        is_due = step < REFRESH_EVERY or step % REFRESH_EVERY == 0
        if not is_due:
            return
        for state in self.state.values():
            for basis, covariance in zip(state["bases"], state["covariances"], strict=True):
                if covariance.isfinite().all():  # otherwise training has diverged, which the trainer reports
                    basis.copy_(torch.linalg.eigh(covariance.double()).eigenvectors)


def _as_three_axes(weight: Tensor) -> Tensor:
    """Reshapes to (outputs, inputs, kernel positions), and drops any axis of length one."""
    return weight.flatten(2).squeeze()


def _rotate(tensor: Tensor, bases: list[Tensor]) -> Tensor:
    """Expresses each axis of the tensor in that axis's basis."""
    # Each product consumes the first axis and appends the result as the last, so the order is restored.
    for basis in bases:
        tensor = torch.tensordot(tensor, basis, ([0], [0]))
    return tensor
