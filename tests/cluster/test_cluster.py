import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from distributed import Client, LocalCluster

import srbench
from helpers import CONFIGURED, ROOT, assert_refused, photo, save, sharp, write_plugin
from srbench.cluster.client import LOOPBACK_ONLY

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def workers_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("workers")


@pytest.fixture(scope="module")
def client(workers_folder):
    """Two real workers, in a folder of their own: no relative path of a test leads anywhere for them."""
    site, preload = write_plugin(workers_folder / "site")["PYTHONPATH"], workers_folder / "set_up.py"
    # As a preload, so that a worker which is started again gets it too.
    preload.write_text(f"import os, sys\nos.chdir({str(workers_folder)!r})\nsys.path.insert(0, {site!r})")
    options = {"threads_per_worker": 1, "processes": True, "memory_limit": 0, "preload": [str(preload)]}
    cluster = LocalCluster(n_workers=2, **options, **LOOPBACK_ONLY)
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client


def command(client, *words):
    flags = ["--scheduler", client.scheduler.address] if client else []
    return [sys.executable, "-m", "srbench", "run", *flags, *words]


def test_a_cluster_gives_the_local_run_s_scores_and_its_own_hardware(client, photos, monkeypatch):
    methods = "bicubic,fsrcnn:ensemble=8:label=ours,umgsr:loss=mse:steps=2:told=true"
    options = {"degradation": "blur+noise", "seeds": 2, "cache": False, "speed": False}
    local = srbench.run(methods, "photos", **options)
    remote = srbench.run(methods, "photos", scheduler=client.scheduler.address, **options)
    assert remote.images[["method", "image", "seed"]].equals(local.images[["method", "image", "seed"]])
    assert remote.images["psnr"].tolist() == pytest.approx(local.images["psnr"].tolist(), abs=1e-3)

    np.save("k.npy", np.ones((4, 4)))
    saved = srbench.run(
        "ibp", "photos", degradation="kernel:path=k.npy", save_images=True, speed=False, out="saved"
    )
    again = srbench.run(
        "outputs:path=saved/images:same_lr=true:label=ibp",
        "photos",
        degradation="kernel:path=k.npy",
        cache=False,
        scheduler=client.scheduler.address,
    )
    assert again.images.equals(saved.images)

    monkeypatch.setattr("srbench.cost.speed.device_name", lambda device: "The login node")
    timed = srbench.run("bicubic", "photos", scheduler=client.scheduler.address)
    assert (
        set(timed.timings["device"]) == {timed.summary["device"][0]} == {timed.manifest["hardware"]["device"]}
    )
    assert timed.summary["device"][0].endswith("1 thread")


def test_a_worker_with_other_weights_or_no_file_is_refused(client, photos, cli, workers_folder):
    shipped = ROOT / "plugins/srbench_baselines/weights/espcn/x4.safetensors"
    shutil.copy(shipped, "w.safetensors")
    words = ["run", "--methods", "espcn:weights=w.safetensors", "--scheduler", client.scheduler.address]
    assert_refused(cli(*words), "The worker", "no weights file")
    content = shipped.read_bytes()
    (workers_folder / "w.safetensors").write_bytes(content[:-4] + bytes(4))
    assert_refused(cli(*words), "other weights")
    with pytest.raises(srbench.InputError, match="only in this process"):
        srbench.run(sharp, photos, scheduler=client.scheduler.address)


def test_a_worker_with_other_plugin_code_is_refused(client, tmp_path):
    environment = write_plugin(tmp_path / "site")
    (tmp_path / "site/shift_helper.py").write_text("SHIFT = 0.01")
    done = subprocess.run(
        command(client, "--methods", "shifted"), env=environment, capture_output=True, text=True
    )
    assert done.returncode == 2
    assert "other code and output on the probe image for shifted" in done.stderr


def test_a_worker_whose_model_reads_another_setting_is_refused(client, photos, cli, workers_folder):
    for folder, gain in ((Path(), "1"), (workers_folder, "0.99")):
        (folder / "configured.py").write_text(CONFIGURED)
        (folder / "gain.txt").write_text(gain)
    words = [
        "run",
        "--methods",
        "python:factory=configured.py@Configured",
        "--datasets",
        photos,
        "--no-speed",
    ]
    words += ["--scheduler", client.scheduler.address]
    assert_refused(cli(*words), "The worker", "other output on the probe image")
    (workers_folder / "gain.txt").write_text("1")
    assert cli(*words).exit_code == 0


def test_a_worker_that_is_killed_midway_loses_nothing(client, tmp_path, workers_folder):
    for index in range(30):
        save(tmp_path / f"set/{index}.png", photo("chelsea", 32, 32, top=index))
    environment, calls = write_plugin(tmp_path / "site"), workers_folder / "calls.txt"
    words = ["--methods", "shifted", "--datasets", "set", "--no-speed", "--out", "run"]
    victim = min(client.run(os.getpid).values())
    with subprocess.Popen(command(client, *words), env=environment) as process:
        while process.poll() is None and not (calls.exists() and len(calls.read_text()) > 5):
            time.sleep(0.01)
        os.kill(victim, signal.SIGKILL)
        assert len(calls.read_text()) < 30
        assert process.wait(120) == 0
    local = srbench.run("bicubic:label=shifted", "set", speed=False)
    assert srbench.load("run").images.equals(local.images)


def test_several_local_devices_share_the_images(photos):
    words = ["--methods", "ibp", "--datasets", "photos", "--no-speed", "--no-cache", "--out", "run"]
    subprocess.run(command(None, *words, "--device", "cpu,cpu"), check=True)
    assert srbench.load("run").images.equals(srbench.run("ibp", photos, speed=False).images)


def test_an_unreachable_scheduler_is_an_error(cli, refusing_address, monkeypatch):
    monkeypatch.setattr("srbench.cluster.client.CONNECT_S", 0.3)
    address = refusing_address.replace("http", "tcp")
    assert_refused(cli("run", "--methods", "bicubic", "--scheduler", address), "No Dask scheduler", address)
