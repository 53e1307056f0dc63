import errno
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

import srbench
from helpers import ROOT, assert_refused, photo, quick, save, sharp
from srbench.cache.store import Store
from srbench.toolkit import Vgg

FIT = "umgsr:loss=mse:steps=2"


def methods_and_metrics(work):
    return work.methods, work.metrics


@pytest.mark.slow
def test_only_what_is_new_is_computed(photos, computed):
    first = srbench.run(["bicubic", FIT], photos, speed=False)
    computed()
    again = srbench.run(["bicubic", FIT], photos, speed=False)
    assert methods_and_metrics(computed()) == ([], [])
    assert again.images.equals(first.images)
    assert again.curves.equals(first.curves)
    quick(["ibp", f"{FIT}:label=renamed"], photos)
    assert computed().methods == ["ibp"]
    quick(FIT, photos, metrics="psnr,rmse")
    assert methods_and_metrics(computed()) == ([], ["rmse"])
    assert quick(FIT, photos, protocol="rgb")["psnr"][0] < first.summary["psnr"][1] - 1
    assert methods_and_metrics(computed()) == ([], ["mse", "psnr", "ssim"])
    quick(FIT, photos, cache=False)
    assert methods_and_metrics(computed()) == ([FIT], ["mse", "psnr", "ssim"])


@pytest.mark.parametrize(
    "change",
    [
        {"methods": "ibp:iterations=3"},
        {"methods": "ibp:ensemble=8"},
        {"seed": 1},
        {"scale": 2},
        {"tile": 8},
        {"precision": "bf16"},
        {"degradation": "blur"},
    ],
)
@pytest.mark.slow
def test_a_changed_setting_is_a_miss(photos, computed, change):
    srbench.run("ibp", photos, speed=False)
    computed()
    srbench.run(**{"methods": "ibp", "datasets": photos, "speed": False} | change)
    assert computed().methods


@pytest.mark.slow
def test_changed_pixels_weights_or_vgg_are_misses(photos, computed):
    def run_with_changed(write, method, **options):
        for seed in (0, 0, 1):
            torch.manual_seed(seed)
            write()
            quick(method, photos, limit=1, **options)
            yield bool(computed().methods)

    def vgg():
        save_file(Vgg(16).state_dict(), "vgg.safetensors")

    def weights():
        tensors = srbench.toolkit.read_tensors(
            ROOT / "plugins/srbench_baselines/weights/espcn/x4.safetensors"
        )
        torch.save(tensors | {"4.bias": tensors["4.bias"] + 1e-3 * torch.rand(16)}, "w.pth")

    def pixels():
        save(photos / "cat.png", photo("chelsea", 96, 96, top=int(torch.randint(99, ()))))

    assert list(run_with_changed(weights, "espcn:weights=w.pth")) == [True, False, True]
    assert list(run_with_changed(vgg, "umgsr:steps=1:vgg_weights=vgg.safetensors")) == [True, False, True]
    assert list(run_with_changed(pixels, "bicubic")) == [True, False, True]


@pytest.mark.slow
def test_a_cached_fit_keeps_its_time_and_hardware_and_forward_speed_is_fresh(photos, monkeypatch):
    monkeypatch.setattr("srbench.cost.speed.OUTPUT_SIZE", (32, 32))
    monkeypatch.setattr("srbench.cost.speed.BUDGET_S", 0.01)
    with monkeypatch.context() as patch:
        patch.setattr("srbench.engine.kinds.fit.device_name", lambda device: "An older machine")
        first = srbench.run(FIT, photos).summary.iloc[0]
    results = srbench.run(FIT, photos)
    again = results.summary.iloc[0]
    assert (again["fit_s"], again["fit_device"]) == (first["fit_s"], "An older machine")
    assert again["latency_ms"] != first["latency_ms"]
    assert "on An older machine" in srbench.leaderboard(results)


def test_an_object_in_memory_is_never_reused(photos, computed):
    for _ in range(2):
        quick([sharp, torch.nn.Upsample(scale_factor=4)], photos)
        assert computed().methods == ["Upsample", "sharp"]


def test_code_that_changed_after_the_process_started_is_not_cached(photos, computed, monkeypatch):
    monkeypatch.setattr("srbench.cache.code.STARTED_NS", 0)
    for _ in range(2):
        quick("bicubic", photos)
        assert methods_and_metrics(computed()) == (["bicubic"], ["mse", "psnr", "ssim"])


@pytest.mark.slow
def test_a_damaged_entry_is_computed_again(photos, tmp_path, computed):
    first = quick("bicubic,ibp", photos)
    entries = sorted(path for path in (tmp_path / "cache/work").rglob("*") if path.is_file())
    contents = [path.read_bytes() for path in entries]
    for index, (path, content) in enumerate(zip(entries, contents, strict=True)):
        flipped = content[:-1] + bytes([content[-1] ^ 1])
        path.write_bytes([flipped, content[: len(content) // 2], b"", contents[index - 1]][index % 4])
    computed()
    assert quick("bicubic,ibp", photos).equals(first)
    assert computed().methods == ["bicubic", "ibp"]


def test_the_limit_holds_and_fits_go_last(monkeypatch, cli):
    monkeypatch.setenv("SRBENCH_CACHE_GB", "0.0001")
    store = Store()
    store.put("fits", "dear", bytes(30_000))
    for index in range(10):
        store.put("outputs", str(index), bytes(30_000))
        os.utime(store.folder / "outputs" / str(index), (index, index))
    assert store.usage() == {"outputs": (2, 60_008), "scores": (0, 0), "fits": (1, 30_004)}
    assert store.get("outputs", "9") is not None
    assert "0.0001 GB" in cli("cache").stdout
    monkeypatch.setenv("SRBENCH_CACHE_GB", "lots")
    assert_refused(cli("cache"), "SRBENCH_CACHE_GB")


def test_clearing_keeps_the_downloads(photos, tmp_path, cli, computed):
    kept = save(tmp_path / "cache/datasets/Set5/x4/baby.png", photo("chelsea", 8, 8))
    quick("bicubic", photos)
    assert cli("cache", "clear").stdout.startswith("Cleared 0.1 MB")
    assert (Store().usage()["outputs"], kept.exists()) == ((0, 0), True)


@pytest.mark.slow
def test_a_full_disk_is_a_clear_error_and_corrupts_nothing(photos, cli, monkeypatch):
    expected, replace, writes = quick("bicubic,ibp", photos, cache=False), Path.replace, iter(range(99))

    def fill_up(draft, path):
        if "work" in path.parts and next(writes) >= 3:
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(draft, path)

    words = ["run", "--methods", "bicubic,ibp", "--datasets", photos, "--no-speed", "--out", "run"]
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", fill_up)
        assert_refused(cli(*words), "is full", "repeat the command")
    assert not list(Path("cache").rglob("*.part"))
    assert cli(*words).exit_code == 0
    assert srbench.load("run").summary.equals(expected)


def test_a_cache_that_cannot_be_written_does_not_stop_a_run(photos, tmp_path, caplog):
    (tmp_path / "cache").write_text("a file")
    assert quick("bicubic", photos)["status"][0] == "ok"
    assert caplog.text.count("is not cached") == 1


KILLS = """
import multiprocessing, os, random, sys, time
import srbench, srbench.engine.pipeline, srbench.results.folder, torch._dynamo

def run(out):
    srbench.run("bicubic,ibp,fsrcnn,umgsr:loss=mse:steps=3", "set", out=out, speed=False, save_images=True)

def start(out):
    process = multiprocessing.get_context("fork").Process(target=run, args=(out,))
    process.start()
    return process

def seconds(out):
    began = time.monotonic()
    process = start(out)
    process.join()
    assert process.exitcode == 0
    return time.monotonic() - began

def use_cache(name):
    os.environ["SRBENCH_CACHE"] = f"cache-{name}"

use_cache("calm")
whole = seconds("calm")
random.seed(0)
for index in range(int(sys.argv[1])):
    use_cache(index)
    victim = start(f"killed-{index}")
    time.sleep(random.uniform(0.2, 1) * whole)
    victim.kill()
    victim.join()
    seconds(f"killed-{index}")
use_cache("shared")
for process in [start("first"), start("second")]:
    process.join()
seconds("third")
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.slow
def test_kills_at_random_moments_and_two_runs_at_once_change_no_score(tmp_path):
    for index in range(3):
        save(tmp_path / f"set/{index}.png", photo("chelsea", 80, 80, top=20 * index))
    kills = int(os.environ.get("SRBENCH_TEST_KILLS", "4"))
    subprocess.run(
        [sys.executable, "-c", KILLS, str(kills)], check=True, env=os.environ | {"OMP_NUM_THREADS": "1"}
    )
    calm = srbench.load("calm").images
    for name in ["first", "second", "third", *(f"killed-{index}" for index in range(kills))]:
        assert srbench.load(name).images.equals(calm)


METRIC = """
from pathlib import Path
import srbench

@srbench.hookimpl
def srbench_metrics():
    def weighted(pair):
        assert min(pair.hr.shape[:2]) != 96 or pair.border, "it needs a probe of a usual size"
        return float(Path("weight.txt").read_text()) * abs(pair.sr.astype(int) - pair.hr).mean()

    facts = dict(name="weighted", summary="", higher_is_better=False, implementation="v1")
    return [srbench.Metric(load=lambda device: weighted, **facts)]
"""


def test_a_metric_that_reads_a_file_is_reused_until_the_file_changes(photos, install_plugin, computed):
    install_plugin("weighted", METRIC)
    scores = []
    for weight, is_computed in (("1", True), ("1", False), ("2", True)):
        Path("weight.txt").write_text(weight)
        scores.append(quick("bicubic", photos, metrics="weighted")["weighted"][0])
        assert ("weighted" in computed().metrics) == is_computed
    assert scores[0] == scores[1] == scores[2] / 2


@pytest.mark.slow
def test_another_kernel_in_a_file_of_the_same_name_is_a_miss_for_a_fit_that_is_told(photos):
    def identity_with(kernel):
        np.save("k.npy", kernel)
        results = srbench.run(
            f"{FIT}:told=true", photos, degradation="kernel:path=k.npy", limit=1, speed=False
        )
        (method,) = results.manifest["methods"].values()
        return method["identity"]

    assert identity_with(np.ones((4, 4))) != identity_with(np.ones((6, 6)))
