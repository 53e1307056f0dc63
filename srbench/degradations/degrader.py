"""Applies a chain of degradations."""

import numpy as np
import torch
from torch import Tensor

from srbench.degradations.chain import DEFAULT_DEGRADATION, Chain
from srbench.errors import InputError
from srbench.hookspecs import Pixels
from srbench.images.resize import downscale
from srbench.images.tensors import to_levels, to_pixels


class Degrader:
    """Makes an LR image from an HR image whose sides are multiples of the scale."""

    def __init__(self, chain: Chain, scale: int) -> None:
        self.name = chain.text
        self.scale = scale
        self.steps = [step.load(options, scale) for step, options in chain.steps]

    def __call__(self, hr: Pixels, seed: int) -> Pixels:
        random = np.random.default_rng(seed)
        pixels = hr
        for step in self.steps:
            pixels = step(pixels, random)
        shape = (hr.shape[0] // self.scale, hr.shape[1] // self.scale, 3)
        if pixels.shape != shape or pixels.dtype != np.uint8:
            raise InputError(
                f"The degradation {self.name} returned {pixels.dtype} of shape {pixels.shape}, "
                f"but the LR image must be uint8 of shape {shape}."
            )
        return np.ascontiguousarray(pixels)

    def on_batch(self, levels: Tensor) -> Tensor:
        """Degrades a uint8 batch, such as the training crops of a zero-shot method.

        Noise is seeded from torch's generator, so it is never the same noise as in the test image.
        """
        if self.name == DEFAULT_DEGRADATION:
            return downscale(levels, self.scale)
        lr_crops = []
        for crop in levels.split(1):
            seed = int(torch.randint(2**62, ()))
            lr_crops.append(to_levels(self(to_pixels(crop), seed), levels.device))
        return torch.cat(lr_crops)
