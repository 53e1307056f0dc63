from functools import partial

import numpy as np
import pytest
import torch
from torch import nn

import srbench
from helpers import assert_refused, method, photo, quick, repeat_pixels, save
from srbench.toolkit import enlarge, resize
from srbench.toolkit.refine import Ensemble, Tiled
from srbench_common import back_project, conv


def small_network(scale):
    torch.manual_seed(0)
    return nn.Sequential(conv(3, 8, 5), nn.Tanh(), conv(8, 3 * scale**2), nn.PixelShuffle(scale))


@pytest.mark.parametrize("seed", range(10))
def test_tiled_equals_whole_at_any_size(seed):
    height, width, tile, scale = map(int, np.random.default_rng(seed).integers([1, 1, 1, 2], [50, 50, 20, 5]))
    network, lr = small_network(scale), torch.rand(2, 3, height, width)
    torch.testing.assert_close(Tiled(network, scale, tile, 3)(lr), network(lr), atol=1e-5, rtol=0)


def test_a_tiled_run_scores_the_same_sees_small_inputs_and_says_so(cli):
    sizes = []
    spy = method("spy", lambda lr: sizes.append(max(lr.shape[2:]) * (not lr.is_meta)) or repeat_pixels(lr))
    whole, tiled = (quick(["ibp", "fsrcnn", spy], "sample", limit=1, tile=tile) for tile in (None, 30))
    assert tiled["psnr"].tolist() == pytest.approx(whole["psnr"].tolist(), abs=1e-5)
    assert max(sizes[2:]) <= 30 + 2 * 40 < sizes[0]
    assert (tiled["tile"].tolist(), whole["tile"].isna().all()) == ([30] * 3, True)
    assert "tiles of 64 px" in cli("run", "--methods", "bicubic", "--tile", 64, "--no-speed").stdout
    assert_refused(cli("run", "--tile", 0), "--tile")


def test_an_ensemble_is_the_same_in_any_orientation():
    network, lr = Ensemble(small_network(2)), torch.rand(1, 3, 7, 10)
    for turn in (lambda x: x.flip(2), lambda x: x.rot90(1, (2, 3))):
        torch.testing.assert_close(network(turn(lr)), turn(network(lr)))


def test_back_projection_equals_the_plain_loop():
    lr, sr = torch.rand(1, 3, 9, 8), torch.rand(1, 3, 27, 24)
    expected = sr
    for _ in range(5):
        expected = expected + enlarge(lr - resize(expected, (9, 8)), 3)
    torch.testing.assert_close(back_project(sr, lr, 5), expected)


def test_both_show_in_the_name_the_origin_and_the_macs(photos):
    summary = quick("srcnn,srcnn:ensemble=8,ibp,bicubic:backproject=10:label=x", photos)
    assert summary["method"][1] == "srcnn:ensemble=8"
    assert summary["psnr"][1] > summary["psnr"][0]
    assert (summary["macs"][1], summary["params"][1]) == (8 * summary["macs"][0], summary["params"][0])
    assert (summary["psnr"][3], summary["origin"][3]) == (summary["psnr"][2], "no training, back-projected")


def test_no_wrapper_hides_a_bad_output(photos):
    too_large = srbench.wrap(lambda lr: enlarge(lr, 8), "large")
    signed = srbench.wrap(lambda lr: 2 * enlarge(lr, 4) - 1, "signed", backproject=5)
    errors = quick([too_large, signed], photos, tile=8, tile_overlap=2)["error"]
    assert "has shape" in errors[0]
    assert "range=" in errors[1]


def test_running_out_of_memory_fails_the_cell_and_suggests_tiles(photos):
    hungry = method("hungry", lambda lr: torch.empty(2**50, device=lr.device))
    summary = quick([hungry, "bicubic"], photos)
    assert summary["status"].tolist() == ["failed", "ok"]
    assert "--tile" in summary["error"][0]


def test_a_lower_precision_is_scored_as_it_is_timed_and_says_so(photos, cli, monkeypatch):
    monkeypatch.setattr("srbench.cost.speed.OUTPUT_SIZE", (32, 32))
    monkeypatch.setattr("srbench.cost.speed.BUDGET_S", 0.01)
    modes = set()
    spy = method(
        "spy", lambda lr: modes.add(lr.is_meta or torch.get_autocast_dtype("cpu")) or repeat_pixels(lr)
    )
    assert srbench.run(spy, photos, precision="fp16").summary["precision"][0] == "fp16"
    assert modes == {True, torch.float16}
    assert "bf16" in cli("run", "--methods", "bicubic", "--precision", "bf16", "--no-speed").stdout
    with pytest.raises(srbench.InputError, match=r"need an nn\.Module"):
        quick(repeat_pixels, photos, precision="bf16")


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_every_kind_of_built_in_network_runs_at_a_lower_precision(tmp_path, precision):
    save(tmp_path / "set/cat.png", photo("chelsea", 72, 72))
    methods = "ibp,srcnn,fsrcnn,espcn,dscsrgan,umgsr:steps=1:loss=mse,zssr:steps=1"
    full, lower = (quick(methods, "set", precision=each)["psnr"].tolist() for each in ("fp32", precision))
    assert lower == pytest.approx(full, abs=0.5)
    assert lower != full


def test_a_compiled_network_is_what_is_scored_and_timed(photos, monkeypatch):
    monkeypatch.setattr("srbench.cost.speed.OUTPUT_SIZE", (32, 32))
    monkeypatch.setattr("srbench.cost.speed.BUDGET_S", 0.01)
    widths = set()

    def backend(graph, example):  # torch's tracer, without the minutes that its C++ compiler takes
        return lambda *inputs: (
            widths.update(x.shape[-1] for x in inputs if torch.is_tensor(x) and x.ndim) or graph(*inputs)
        )

    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=backend))
    results = srbench.run("fsrcnn", photos, limit=1, compile=True)
    assert results.summary["psnr"][0] == pytest.approx(quick("fsrcnn", photos, limit=1)["psnr"][0], abs=1e-4)
    assert {32, 8} <= widths
    assert "fp32 compiled" in srbench.leaderboard(results)
