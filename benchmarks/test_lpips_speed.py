"""LPIPS of three methods' outputs for one HR image, which is how a run calls it."""

import pytest
import skimage.data
import torch
from torchmetrics.functional.image.lpips import _NoTrainLpips

from srbench.hookspecs import Pair
from srbench.metrics.lpips import Lpips
from srbench.toolkit import load_vgg

CPU = torch.device("cpu")
HR = skimage.data.coffee()
OUTPUTS = [HR // step * step for step in (8, 16, 32)]


def with_srbench():
    lpips = Lpips(CPU)

    def score():
        lpips.cached = None
        return [lpips(Pair(sr, HR, 0)) for sr in OUTPUTS]

    return score


def with_torchmetrics():
    """It gets srbench's VGG16 weights, since its own would be a second download of the same ones."""
    lpips = _NoTrainLpips(net="vgg", pnet_rand=True)
    for theirs, ours in zip(lpips.net.parameters(), load_vgg(16, CPU).parameters(), strict=True):
        theirs.data.copy_(ours)
    hr, *outputs = (torch.tensor(image).permute(2, 0, 1)[None] / 255 for image in (HR, *OUTPUTS))

    @torch.inference_mode()
    def score():
        return [float(lpips(sr, hr, normalize=True)) for sr in outputs]

    return score


@pytest.mark.parametrize("tool", [with_srbench, with_torchmetrics])
def test_lpips(benchmark, tool):
    benchmark.group = "lpips 600x400"
    assert benchmark.pedantic(tool(), rounds=3) == pytest.approx(with_srbench()(), abs=1e-5)
