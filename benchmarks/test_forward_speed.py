"""DSCSRGAN's forward pass, timed as srbench runs it and as the plain module."""

import pytest
import torch

import srbench
from srbench.images.resize import make_lr
from srbench.images.tensors import to_tensor
from srbench.toolkit import place
from srbench_dscsrgan.method import load_model
from srbench_dscsrgan.options import Options

CPU = torch.device("cpu")


@pytest.mark.parametrize("path", ["srbench", "plain"])
def test_dscsrgan(benchmark, hr, path):
    model = load_model(Options(), srbench.Setup(4, CPU))
    lr = to_tensor(make_lr(hr, 4), CPU)
    tuned = place(model.scored_network, CPU)
    network = tuned if path == "srbench" else model.network
    given = lr if path == "srbench" else lr.contiguous()
    with torch.inference_mode():
        sr = benchmark.pedantic(network, (given,), rounds=15 if len(hr) < 1000 else 3)
        torch.testing.assert_close(sr, tuned(lr), atol=1e-5, rtol=0)
