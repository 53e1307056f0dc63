import json
import shlex
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import torch
from safetensors.torch import load_file
from torch import nn

import srbench
from helpers import assert_refused, method, photo, save
from srbench.images.pixels import read_image
from srbench.training import trainer
from srbench.training.data import load_training_data
from srbench.training.folder import TrainingFolder
from srbench.training.settings import TrainSettings
from srbench_common import conv

QUICK = ["--batch", 2, "--crop", 8, "--adversarial-batch", 1, "--adversarial-crop", 8, "--device", "cpu"]


def tiny_trainee(options, setup):
    network = nn.Sequential(conv(3, 8), nn.BatchNorm2d(8), conv(8, 48), nn.PixelShuffle(4))
    discriminator = nn.Sequential(conv(3, 1), nn.AdaptiveAvgPool2d(1), nn.Flatten(0))
    return srbench.Trainee(network=network, adversary=srbench.Adversary(discriminator=discriminator))


@pytest.fixture
def data(tmp_path):
    for index, name in enumerate(["astronaut", "chelsea", "coffee", "rocket"]):
        subfolder = "b" if index % 2 else "a"
        save(tmp_path / "data" / subfolder / f"{name}.png", photo(name, 48, 64))
    return tmp_path / "data"


@pytest.fixture
def tiny(data, monkeypatch):
    """Settings that train a small network in a moment."""
    registry = SimpleNamespace(methods={"tiny": replace(method("tiny"), trainee=tiny_trainee)})
    monkeypatch.setattr(trainer, "installed", lambda: registry)
    return TrainSettings(
        method="tiny", data=data, out=Path("out"), steps=60, crop=8, adversarial_steps=3,
        adversarial_batch=1, adversarial_crop=8, device="cpu",
    )  # fmt: skip


def stages(folder):
    return json.loads(Path(folder, "card.json").read_text())["stages"]


def assert_same_weights(a, b):
    torch.testing.assert_close(load_file(a), load_file(b), rtol=0, atol=0)


@pytest.mark.slow
def test_trained_weights_run_and_their_card_tells_how_they_were_made(cli, data, tmp_path):
    steps = ["--steps", 4, "--adversarial-steps", 2]
    result = cli("train", "dscsrgan:kernel=1", "--data", data, "--out", "out", *steps, *QUICK)
    assert result.exit_code == 0, result.output
    pixel, adversarial = stages("out")
    assert (pixel["steps"], adversarial["steps"], pixel["data"]["images"]) == (4, 2, 3)
    assert str(tmp_path) not in pixel["command"]
    losses = {"l1", "mse", "perceptual", "adversarial", "frequency energy", "discriminator"}
    assert set(pd.read_csv("out/curves.csv")["series"]) == {*losses, "validation psnr"}
    assert read_image(Path("out/curves.png")).std() > 0

    save(tmp_path / "held/astronaut.png", photo("astronaut", 48, 64))
    spec = f"dscsrgan:kernel=1:weights={result.stdout.strip()}"
    row = srbench.run(spec, "held", speed=False, device="cpu").summary.iloc[0]
    assert row["psnr"] == pytest.approx(adversarial["validation"]["psnr"], abs=1e-3)
    assert (row["params"], row["origin"]) == (399_367, "weights.safetensors: srbench-trained, 4+2 steps")
    assert_refused(cli("run", "--methods", f"{spec}:activation=softsign"), "activation=leakyrelu")

    Path("out").rename("first")
    assert cli(*shlex.split(pixel["command"])[1:]).exit_code == 0
    assert_same_weights("first/weights.safetensors", "out/weights.safetensors")


@pytest.mark.slow
def test_the_pixel_stage_learns(tiny):
    trainer.train(replace(tiny, steps=200, rate=0.01, adversarial_steps=0))
    psnr = pd.read_csv("out/curves.csv").query("series == 'validation psnr'")["value"]
    assert psnr.iloc[-1] > max(psnr.iloc[0] + 5, 22)


def interrupt(tiny, monkeypatch, stop_after):
    """Starts a training, and stops it as Ctrl-C would once it has written `stop_after` checkpoints."""
    monkeypatch.setattr(trainer, "CHECKPOINT_EVERY_S", 0)
    monkeypatch.setattr(trainer, "LOG_EVERY", 2)
    write = TrainingFolder.write_checkpoint
    written = []

    def write_then_stop(*args):
        written.append(write(*args))
        if len(written) == stop_after:
            raise KeyboardInterrupt

    monkeypatch.setattr(TrainingFolder, "write_checkpoint", write_then_stop)
    with pytest.raises(KeyboardInterrupt):
        trainer.train(tiny)


@pytest.mark.slow
@pytest.mark.parametrize("recorded", [True, False])
def test_the_card_names_each_precision_that_a_stage_ran_in(tiny, monkeypatch, recorded):
    tiny = replace(tiny, steps=6)
    monkeypatch.setenv("SRBENCH_FIT_PRECISION", "fp32")
    interrupt(tiny, monkeypatch, 1)
    if not recorded:  # as 0.2.0 wrote it
        checkpoint = torch.load("out/checkpoint.pt")
        del checkpoint["position"]["precisions"]
        torch.save(checkpoint, "out/checkpoint.pt")
    monkeypatch.setenv("SRBENCH_FIT_PRECISION", "bf16")
    trainer.train(tiny)
    assert [stage["precision"] for stage in stages("out")] == ["fp32 and bf16", "bf16"]


@pytest.mark.slow
@pytest.mark.parametrize("stop_after", [2, 4, 6])
def test_a_resumed_training_equals_an_undisturbed_one(tiny, monkeypatch, stop_after):
    """The stops fall in the pixel stage, between the stages, and in the adversarial stage."""
    tiny = replace(tiny, steps=6, adversarial_steps=6)
    interrupt(tiny, monkeypatch, stop_after)
    assert_same_weights(trainer.train(tiny), trainer.train(replace(tiny, out=Path("whole"))))
    assert Path("out/curves.csv").read_text() == Path("whole/curves.csv").read_text()


@pytest.mark.slow
def test_training_continues_after_a_kill(cli, data):
    steps = ["--steps", 50, "--adversarial-steps", 0]
    words = ["train", "dscsrgan", "--data", data, "--out", "out", *steps, *QUICK]
    script = "from srbench.training import trainer; trainer.CHECKPOINT_EVERY_S = 0"
    script += "; import srbench.cli; srbench.cli.main()"
    with subprocess.Popen([sys.executable, "-c", script, *map(str, words)]) as process:
        while process.poll() is None and not Path("out/checkpoint.pt").exists():
            time.sleep(0.01)
        process.kill()
    assert "Continuing from the checkpoint" in cli(*words).stderr
    assert stages("out")[0]["steps"] == 50


@pytest.mark.slow
def test_a_time_budget_ends_both_stages(tiny):
    trainer.train(replace(tiny, steps=None, adversarial_steps=None, minutes=0.01))
    assert [stage["name"] for stage in stages("out")] == ["pixel", "adversarial"]
    assert all(stage["steps"] > 0 for stage in stages("out"))


@pytest.mark.slow
def test_init_starts_from_earlier_weights_and_keeps_their_history(tiny):
    trainer.train(tiny)
    trainer.train(replace(tiny, out=Path("arm"), init=Path("out/pixel.safetensors"), steps=0))
    pixel, adversarial = stages("arm")
    assert pixel == stages("out")[0]
    assert adversarial["validation"]["psnr"] == pytest.approx(pixel["validation"]["psnr"], abs=0.1)


@pytest.mark.slow
def test_finished_weights_are_never_overwritten(tiny):
    before = trainer.train(tiny).read_bytes()
    with pytest.raises(srbench.InputError, match="differs in: stages"):
        trainer.train(replace(tiny, steps=61))
    assert trainer.train(tiny).read_bytes() == before


@pytest.mark.slow
def test_a_train_json_of_the_user_s_own_is_never_overwritten(tiny):
    Path("out").mkdir()
    Path("out/train.json").write_text("{}")
    with pytest.raises(srbench.InputError, match="new folder"):
        trainer.train(tiny)
    assert Path("out/train.json").read_text() == "{}"


@pytest.mark.slow
def test_a_diverging_training_stops_without_weights(tiny):
    with pytest.raises(srbench.InputError, match="lower rate"):
        trainer.train(replace(tiny, rate=1e30))
    assert not Path("out/weights.safetensors").exists()


def test_held_out_images_and_their_copies_are_not_trained_on(tiny, data):
    save(data / "b/copy.bmp", photo("coffee", 48, 64))
    loaded = load_training_data(replace(tiny, holdout=("a/*",)), 32)
    assert loaded.description["validation_images"] == ["astronaut.png", "coffee.png"]
    assert [image.tolist() for image in loaded.training] == [
        photo(n, 48, 64).tolist() for n in ("chelsea", "rocket")
    ]


def test_lr_copies_are_not_trained_on(tiny, data):
    before = load_training_data(tiny, 16).description
    for name in (
        "LR_bicubic/X2/astronautx2.png",
        "LR/coffee.png",
        "LR_wild/coffeex4w1.png",
        "b/rocketx2.png",
    ):
        save(data / name, photo("coffee", 24, 32))
    assert load_training_data(tiny, 16).description == before


@pytest.mark.slow
def test_div2k_0991_to_1000_are_held_out_by_default(tiny, fixtures):
    description = load_training_data(replace(tiny, data=fixtures / "train"), 32).description
    assert description["validation_images"] == [f"{number:04}.png" for number in range(991, 1001)]
    assert description["images"] == 380


@pytest.mark.slow
def test_a_test_image_among_the_training_data_is_refused(tiny, data, fixtures):
    save(data / "innocent.bmp", read_image(fixtures / "data/Set14/comic.bmp"))
    with pytest.raises(srbench.InputError, match=r"innocent\.bmp is the test image comic of Set14"):
        trainer.train(tiny)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["umgsr"], "edsr, dscsrgan"),
        (["dscsrgan", "--data", "gone"], "no folder at gone"),
        (["dscsrgan", "--minutes", "nan"], "finite"),
        (["dscsrgan", "--crop", 100], "smaller --crop"),
        (["dscsrgan", "--adversarial-crop", 4], "at least 8"),
        (["dscsrgan", "--holdout", "valid/*"], "matches no image"),
        (["dscsrgan", "--steps", 0, "--adversarial-steps", 0], "No stage"),
        pytest.param(["dscsrgan", "--out", "data"], "did not write", marks=pytest.mark.slow),
    ],
)
def test_bad_training_input_is_one_line(cli, data, words, expected):
    assert_refused(cli("train", "--data", data, "--out", "out", *QUICK, *words), expected)
    assert not Path("out").exists()
