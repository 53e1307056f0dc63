"""ZSSR's network, with the self-ensemble and back-projection that both recipes apply to its output."""

from functools import partial

import torch
from torch import Tensor, nn

from srbench.toolkit import Ensemble, resize
from srbench_common import back_project, conv, flips_and_turns, shuffle_factors, zero_
from srbench_zssr.recipes import Recipe

WIDTH = 64
LAYERS = 8


class Refiner(nn.Sequential):
    """Adds detail to a bicubic upscale. It has no biases, so it behaves the same at any contrast."""

    def __init__(self) -> None:
        super().__init__()
        for index in range(LAYERS - 1):
            inputs = 3 if index == 0 else WIDTH
            layer = conv(inputs, WIDTH, bias=False)
            nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
            self.extend([layer, nn.ReLU(inplace=True)])
        self.append(conv(WIDTH, 3, bias=False))
        zero_(self[-1])
        # The first filters start with a mean of zero, so they respond to edges and not to brightness.
        with torch.no_grad():
            first = self.get_parameter("0.weight")
            first.sub_(first.mean((2, 3), keepdim=True))

    def forward(self, blurred: Tensor) -> Tensor:
        return blurred + super().forward(blurred - 0.5).float()


class Zssr(nn.Module):
    """Reaches the scale in `passes` passes through the refiner, each of which upscales by `pass_scale`."""

    def __init__(self, scale: int, recipe: Recipe) -> None:
        super().__init__()
        self.recipe = recipe
        self.refiner = Refiner()
        factors = shuffle_factors(scale) if recipe.in_hops else [scale]
        self.pass_scale = factors[0]
        self.passes = len(factors)

    def forward(self, lr: Tensor) -> Tensor:
        sr = lr
        for _ in range(self.passes):
            sr = self.upscale(sr, self.pass_scale)
        return back_project(sr, lr, self.recipe.back_projections)

    def upscale(self, lr: Tensor, factor: float) -> Tensor:
        """One pass: the ensemble over the eight orientations, then back-projection."""
        enlarge_and_refine = partial(self._enlarge_and_refine, factor=factor)
        if self.recipe.ensemble == "mean":
            sr = Ensemble(enlarge_and_refine)(lr)
        else:
            outputs = flips_and_turns(enlarge_and_refine, lr)
            projected = [back_project(output, lr, self.recipe.back_projections) for output in outputs]
            # The median of eight values is the mean of the middle two.
            sr = torch.stack(projected).sort(dim=0).values[3:5].mean(0)
        return back_project(sr, lr, self.recipe.back_projections)

    def _enlarge_and_refine(self, lr: Tensor, factor: float) -> Tensor:
        size = (round(lr.shape[2] * factor), round(lr.shape[3] * factor))
        return self.refiner(resize(lr, size))
