"""Run options that wrap every network: tiles, ensemble, back-projection, precision and compiling."""

from functools import partial

import pytest
import torch

import srbench
from helpers import assert_refused, method, photo, quick, repeat_pixels, save
from srbench.engine.probe import INPUT_SIZES
from srbench.toolkit import enlarge


@pytest.mark.slow
def test_a_tiled_run_scores_the_same_sees_small_inputs_and_says_so(cli):
    sizes = []

    def note_size(lr):
        if not lr.is_meta and lr.shape[2:] not in INPUT_SIZES:
            sizes.append(max(lr.shape[2:]))
        return repeat_pixels(lr)

    spy = method("spy", note_size)
    whole, tiled = (quick(["ibp", "fsrcnn", spy], "sample", limit=1, tile=tile) for tile in (None, 30))
    assert tiled["psnr"].tolist() == pytest.approx(whole["psnr"].tolist(), abs=1e-5)
    assert max(sizes[1:]) <= 30 + 2 * 40 < sizes[0]
    assert tiled["tile"].tolist() == [30] * 3
    assert whole["tile"].isna().all()
    assert "tiles of 64 px" in cli("run", "--methods", "bicubic", "--tile", 64, "--no-speed").stdout
    assert_refused(cli("run", "--tile", 0), "--tile")


@pytest.mark.slow
def test_ensemble_and_back_projection_show_in_the_name_the_origin_and_the_macs(photos):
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


def test_running_out_of_memory_fails_the_row_and_suggests_tiles(photos):
    hungry = method("hungry", lambda lr: torch.empty(2**50, device=lr.device))
    summary = quick([hungry, "bicubic"], photos)
    assert summary["status"].tolist() == ["failed", "ok"]
    assert "--tile" in summary["error"][0]


@pytest.mark.slow
def test_a_lower_precision_is_scored_as_it_is_timed_and_says_so(photos, cli, monkeypatch):
    monkeypatch.setattr("srbench.cost.speed.OUTPUT_SIZE", (32, 32))
    monkeypatch.setattr("srbench.cost.speed.BUDGET_S", 0.01)
    modes = set()

    def note_mode(lr):
        if not lr.is_meta and lr.shape[2:] not in INPUT_SIZES:  # MACs and the probe are taken in fp32
            modes.add(torch.is_autocast_enabled("cpu") and torch.get_autocast_dtype("cpu"))
        return repeat_pixels(lr)

    spy = method("spy", note_mode)
    assert srbench.run(spy, photos, precision="fp16").summary["precision"][0] == "fp16"
    assert modes == {torch.float16}
    assert "bf16" in cli("run", "--methods", "bicubic", "--precision", "bf16", "--no-speed").stdout
    with pytest.raises(srbench.InputError, match=r"need an nn\.Module"):
        quick(repeat_pixels, photos, precision="bf16")


@pytest.mark.slow
@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_every_kind_of_built_in_network_runs_at_a_lower_precision(tmp_path, precision):
    save(tmp_path / "set/cat.png", photo("chelsea", 72, 72))
    methods = "ibp,srcnn,fsrcnn,espcn,dscsrgan,umgsr:steps=1:loss=mse,zssr:steps=1"
    full, lower = (quick(methods, "set", precision=each)["psnr"].tolist() for each in ("fp32", precision))
    assert lower == pytest.approx(full, abs=0.5)
    assert lower != full


@pytest.mark.slow
def test_a_compiled_network_is_what_is_scored_and_timed(photos, monkeypatch):
    monkeypatch.setattr("srbench.cost.speed.OUTPUT_SIZE", (32, 32))
    monkeypatch.setattr("srbench.cost.speed.BUDGET_S", 0.01)
    widths = set()

    def backend(graph, example):
        """Runs the traced graph as it is, since torch's C++ compiler would take minutes."""

        def run(*inputs):
            widths.update(x.shape[-1] for x in inputs if torch.is_tensor(x) and x.ndim)
            return graph(*inputs)

        return run

    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=backend))
    results = srbench.run("fsrcnn", photos, limit=1, compile=True)
    assert results.summary["psnr"][0] == pytest.approx(quick("fsrcnn", photos, limit=1)["psnr"][0], abs=1e-4)
    assert {32, 8} <= widths
    assert "fp32 compiled" in srbench.leaderboard(results)
