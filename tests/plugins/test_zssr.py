from dataclasses import replace
from itertools import count as counter

import pytest
import torch

from helpers import CPU, count, photo, quick, save
from srbench.images.tensors import to_tensor
from srbench_zssr.fit import Fitter, until_plateau
from srbench_zssr.network import Zssr
from srbench_zssr.recipes import PAPER, QUICK


@pytest.mark.parametrize("recipe", [PAPER, QUICK])
def test_the_network_has_its_size_and_no_bias(recipe):
    network = Zssr(4, recipe)
    assert count(network) == 224_640
    assert {parameter.ndim for parameter in network.parameters()} == {4}


@pytest.mark.slow
def test_a_short_fit_beats_back_projection(photos):
    summary = quick("ibp,zssr:steps=150", photos, limit=1)
    assert summary["psnr"][1] > summary["psnr"][0]
    assert summary["origin"][1] == "quick recipe, 150 steps"


@pytest.mark.slow
@pytest.mark.parametrize("scale", [2, 3, 8])
@pytest.mark.parametrize("spec", ["zssr:steps=2:noise=5", "zssr:recipe=paper:steps=1"])
def test_both_recipes_work_at_every_scale(tmp_path, scale, spec):
    save(tmp_path / "set/cat.png", photo("chelsea", 17 * scale, 18 * scale))
    plain, fitted = quick(["bicubic", spec], "set", scale=scale)["psnr"]
    assert fitted > plain - 3


@pytest.mark.slow
def test_the_paper_s_recipe_goes_through_six_scales():
    steps = []
    fit = Fitter(4, replace(PAPER, steps=2), degrade=None)
    fit(to_tensor(photo("chelsea", 20, 24), CPU), lambda step, losses: steps.append(step))
    assert steps == list(range(1, 13))


def test_the_rate_is_cut_only_once_the_error_stops_falling():
    falling = (1 / (10 + step) for step in counter())
    assert set(until_plateau(1.0, 3000, lambda: next(falling))) == {1.0}
    torch.manual_seed(0)
    rates = list(until_plateau(1.0, 3000, lambda: float(torch.rand(()))))
    assert sorted(set(rates)) == [0.01, 0.1, 1.0]
    assert len(rates) < 1500
