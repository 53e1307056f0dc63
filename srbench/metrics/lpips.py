"""LPIPS on VGG16, with the calibration weights that torchmetrics ships."""

from importlib.metadata import distribution

import torch

from srbench.images.tensors import to_tensor
from srbench.metrics.protocols import Pair
from srbench.toolkit.vgg import load_vgg

TAPS = ("relu1_2", "relu2_2", "relu3_3", "relu4_3", "relu5_3")
# Read as a file: torchmetrics' own class would download a second copy of VGG16.
CALIBRATION = "torchmetrics/functional/image/lpips_models/vgg.pth"


class Lpips:
    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.vgg = load_vgg(16, device)
        state = torch.load(
            str(distribution("torchmetrics").locate_file(CALIBRATION)), device, weights_only=True
        )
        self.weights = [state[f"lin{index}.model.1.weight"].flatten() for index in range(len(TAPS))]

    @torch.inference_mode()
    def __call__(self, pair: Pair) -> float:
        sr, hr = (self.vgg.walk(to_tensor(image, self.device), TAPS) for image in (pair.sr, pair.hr))
        distance = torch.zeros((), device=self.device)
        for weights, (_, x), (_, y) in zip(self.weights, sr, hr, strict=True):
            difference = (x / _length(x)).addcdiv_(y, _length(y), value=-1)
            distance += difference.square_().mean((0, 2, 3)) @ weights
        return float(distance)


def _length(features: torch.Tensor) -> torch.Tensor:
    return torch.linalg.vector_norm(features, dim=1, keepdim=True) + 1e-10
