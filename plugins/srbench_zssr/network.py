"""ZSSR's network, and the ensemble and back-projection that its recipes end with."""

from functools import partial

import torch
from torch import Tensor, nn

from srbench.toolkit import Ensemble, resize
from srbench_common import back_project, conv, flips_and_turns, zero_
from srbench_zssr.recipes import Recipe

WIDTH = 64
LAYERS = 8


class Refiner(nn.Sequential):
    """Adds detail to a bicubic upscale. With no biases, it does the same at any contrast."""

    def __init__(self) -> None:
        super().__init__()
        for inputs in (3, *[WIDTH] * (LAYERS - 2)):
            layer = conv(inputs, WIDTH, bias=False)
            nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
            self.extend([layer, nn.ReLU(inplace=True)])
        self.append(conv(WIDTH, 3, bias=False))
        zero_(self[-1])
        with torch.no_grad():  # blind to brightness at first, so that the ReLUs switch on edges
            first = self.get_parameter("0.weight")
            first.sub_(first.mean((2, 3), keepdim=True))

    def forward(self, blurred: Tensor) -> Tensor:
        return blurred + super().forward(blurred - 0.5).float()


class Zssr(nn.Module):
    def __init__(self, scale: int, recipe: Recipe) -> None:
        super().__init__()
        self.recipe, self.refiner = recipe, Refiner()
        self.hop, self.hops = (2, scale.bit_length() - 1) if recipe.in_hops and scale != 3 else (scale, 1)

    def forward(self, lr: Tensor) -> Tensor:
        sr = lr
        for _ in range(self.hops):
            sr = self.upscale(sr, self.hop)
        return back_project(sr, lr, self.recipe.back_projections)

    def upscale(self, lr: Tensor, factor: float) -> Tensor:
        once = partial(self._once, factor=factor)
        if self.recipe.ensemble == "mean":
            sr = Ensemble(once)(lr)
        else:
            outputs = flips_and_turns(once, lr)
            projected = [back_project(output, lr, self.recipe.back_projections) for output in outputs]
            sr = torch.stack(projected).sort(dim=0).values[3:5].mean(0)
        return back_project(sr, lr, self.recipe.back_projections)

    def _once(self, lr: Tensor, factor: float) -> Tensor:
        return self.refiner(resize(lr, (round(lr.shape[2] * factor), round(lr.shape[3] * factor))))
