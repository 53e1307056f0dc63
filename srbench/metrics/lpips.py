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

TAPS = ("relu1_2", "relu2_2", "relu3_3", "relu4_3", "relu5_3")
# Read as a file: torchmetrics' own class would download a second copy of VGG16.
CALIBRATION = "torchmetrics/functional/image/lpips_models/vgg.pth"
# An HR image's features take 500 bytes a pixel. This keeps those of a 2K image, and none larger.
MOST_KEPT_PIXELS = 2048 * 2048
ROWS_AT_ONCE = 8


class Lpips:
    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.vgg = load_vgg(16, device)
        if device.type == "cpu":
            speed_up_on_cpu(self.vgg)
        state = torch.load(
            str(distribution("torchmetrics").locate_file(CALIBRATION)), device, weights_only=True
        )
        self.weights = [state[f"lin{index}.model.1.weight"].flatten() for index in range(len(TAPS))]
        self.kept: tuple[Pixels, list[Tensor]] | None = None

    @torch.inference_mode()
    def __call__(self, pair: Pair) -> float:
        layers = zip(self.weights, self._hr_features(pair.hr), self._features(pair.sr), strict=True)
        return float(sum(weights @ _mean_square_distance(hr, sr) for weights, hr, sr in layers))

    def _features(self, image: Pixels) -> Iterator[Tensor]:
        return (features for _, features in self.vgg.walk(to_tensor(image, self.device), TAPS))

    def _hr_features(self, hr: Pixels) -> Iterable[Tensor]:
        """A run scores every method on one image before the next, so the last image's are kept."""
        # Read once, since `srbench.score` may be called from several threads.
        if (kept := self.kept) and np.array_equal(kept[0], hr):
            return kept[1]
        self.kept = kept = None
        # A GPU's memory is left to the methods.
        if self.device.type != "cpu" or hr[..., 0].size > MOST_KEPT_PIXELS:
            return self._features(hr)
        features = list(self._features(hr))
        self.kept = hr.copy(), features
        return features


def _mean_square_distance(a: Tensor, b: Tensor) -> Tensor:
    """For each channel, after each pixel's features are scaled to length 1."""
    rows = ROWS_AT_ONCE if a.is_cpu else a.shape[2]  # a few rows stay in the processor's cache
    sums = [
        (x / _length(x)).addcdiv_(y, _length(y), value=-1).square_().sum((0, 2, 3))
        for x, y in zip(a.split(rows, 2), b.split(rows, 2), strict=True)
    ]
    return torch.stack(sums).sum(0) / a[0, 0].numel()


def _length(features: Tensor) -> Tensor:
    return features.square().sum(1, keepdim=True).sqrt_() + 1e-10
