"""MATLAB's bicubic resize at x4. Each tool gets its input in the form that it takes."""

import pytest
import torch

from srbench.images.resize import make_lr, resize
from srbench.images.tensors import to_tensor

CPU = torch.device("cpu")
TOOLS = ["srbench", "basicsr"]


def basicsr_imresize(request):
    request.getfixturevalue("basicsr")
    from basicsr.utils.matlab_functions import imresize

    return imresize


@pytest.mark.parametrize("tool", TOOLS)
def test_shrinking(benchmark, request, hr, tool):
    if tool == "srbench":
        lr = to_tensor(benchmark(make_lr, hr, 4), CPU)[0]
    else:
        lr = benchmark(basicsr_imresize(request), to_tensor(hr, CPU)[0].contiguous(), 1 / 4)
    assert (lr - resize(to_tensor(hr, CPU), lr.shape[1:])[0]).abs().mean() < 1 / 255


@pytest.mark.parametrize("tool", TOOLS)
def test_enlarging(benchmark, request, hr, tool):
    lr = to_tensor(make_lr(hr, 4), CPU)
    if tool == "srbench":
        sr = benchmark(resize, lr, hr.shape[:2])[0]
    else:
        sr = benchmark(basicsr_imresize(request), lr[0].contiguous(), 4)
    assert (sr - to_tensor(hr, CPU)[0]).abs().mean() < 0.05
