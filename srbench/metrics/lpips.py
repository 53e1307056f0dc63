"""LPIPS on VGG16, with the calibration weights that torchmetrics ships."""

from collections.abc import Iterable, Iterator
from importlib.metadata import distribution

import numpy as np
import torch
from torch import Tensor

from srbench.hookspecs import Pair, Pixels
from srbench.images.tensors import to_tensor
from srbench.metrics.fast_vgg import speed_up_on_cpu
from srbench.toolkit.vgg import load_vgg

LAYERS = ("relu1_2", "relu2_2", "relu3_3", "relu4_3", "relu5_3")
# This file is read directly, because torchmetrics' own LPIPS class would download a second copy of VGG16.
CALIBRATION = "torchmetrics/functional/image/lpips_models/vgg.pth"
# An HR image's features take 500 bytes a pixel. Those of a 2K image are cached, but none larger.
MAX_CACHED_PIXELS = 2048 * 2048
ROWS_AT_ONCE = 8


class Lpips:
    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.vgg = load_vgg(16, device)
        if device.type == "cpu":
            speed_up_on_cpu(self.vgg)
        calibration_file = str(distribution("torchmetrics").locate_file(CALIBRATION))
        state = torch.load(calibration_file, device, weights_only=True)
        self.weights = [state[f"lin{index}.model.1.weight"].flatten() for index in range(len(LAYERS))]
        self.cached: tuple[Pixels, list[Tensor]] | None = None  # the last HR image and its features

    @torch.inference_mode()
    def __call__(self, pair: Pair) -> float:
        layers = zip(self.weights, self._hr_features(pair.hr), self._features(pair.sr), strict=True)
        return float(sum(weights @ _mean_square_distance(hr, sr) for weights, hr, sr in layers))

    def _features(self, image: Pixels) -> Iterator[Tensor]:
        return (features for _, features in self.vgg.walk(to_tensor(image, self.device), LAYERS))

    def _hr_features(self, hr: Pixels) -> Iterable[Tensor]:
        """A run scores every method on one image before it moves on, so one image's features are cached."""
        cached = self.cached  # read it once, since `srbench.score` may be called from several threads
        if cached and np.array_equal(cached[0], hr):
            return cached[1]
        self.cached = cached = None  # free the old features before computing new ones
        # Nothing is cached on a GPU, whose memory the methods need.
        if self.device.type != "cpu" or hr[..., 0].size > MAX_CACHED_PIXELS:
            return self._features(hr)
        features = list(self._features(hr))
        self.cached = hr.copy(), features
        return features


def _mean_square_distance(a: Tensor, b: Tensor) -> Tensor:
    """The mean squared difference in each channel, after each pixel's features are scaled to length 1."""
    rows = ROWS_AT_ONCE if a.is_cpu else a.shape[2]  # a few rows fit in the processor's cache
    sums = []
    for x, y in zip(a.split(rows, 2), b.split(rows, 2), strict=True):
        difference = (x / _length(x)).addcdiv_(y, _length(y), value=-1)  # x / |x| - y / |y|
        sums.append(difference.square_().sum((0, 2, 3)))
    return torch.stack(sums).sum(0) / a[0, 0].numel()


def _length(features: Tensor) -> Tensor:
    return features.square().sum(1, keepdim=True).sqrt_() + 1e-10
