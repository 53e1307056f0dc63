"""Applies a chain of degradations."""

import numpy as np
import torch
from torch import Tensor

from srbench.degradations.chain import DEFAULT, Chain
from srbench.errors import InputError
from srbench.hookspecs import Pixels
from srbench.images.resize import downscale
from srbench.images.tensors import to_levels, to_pixels


class Degrader:
    def __init__(self, chain: Chain, scale: int) -> None:
        self.name, self.scale = chain.text, scale
        self.steps = [step.load(options, scale) for step, options in chain.steps]

    def __call__(self, hr: Pixels, seed: int) -> Pixels:
        pixels, random = hr, np.random.default_rng(seed)
        for step in self.steps:
            pixels = step(pixels, random)
        shape = (hr.shape[0] // self.scale, hr.shape[1] // self.scale, 3)
        if pixels.shape != shape or pixels.dtype != np.uint8:
            raise InputError(f"{self.name} made {pixels.dtype} {pixels.shape}, where LR is uint8 {shape}.")
        return np.ascontiguousarray(pixels)

    def on_batch(self, levels: Tensor) -> Tensor:
        """For a fit's own crops. Its noise comes from torch's generator, and is never the test image's."""
        if self.name == DEFAULT:
            return downscale(levels, self.scale)
        crops = (self(to_pixels(crop), int(torch.randint(2**62, ()))) for crop in levels.split(1))
        return torch.cat([to_levels(crop, levels.device) for crop in crops])
