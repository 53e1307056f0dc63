import json
from pathlib import Path

import pytest
import torch

import srbench
from helpers import photo, save
from srbench.images.resize import downscale
from srbench.training import trainer
from srbench.training.crops import CropSampler
from srbench.training.folder import TrainingFolder
from srbench.training.settings import TrainSettings
from srbench.training.soap import Soap
from srbench.training.steps import GraphedStep, adam, descend, set_rate
from srbench_common import conv

pytestmark = pytest.mark.gpu

SHIPPED = "bicubic,ibp,srcnn,fsrcnn,espcn,srresnet,srgan,wsrgan,edsr,dscsrgan"


@pytest.mark.parametrize("scale", [2, 3, 4, 8])
def test_lr_is_the_same_on_the_gpu(scale):
    levels = torch.randint(256, (2, 3, 48, 72), dtype=torch.uint8)
    assert torch.equal(downscale(levels.cuda(), scale).cpu(), downscale(levels, scale))


def test_gpu_and_cpu_score_alike(photos):
    cpu, gpu = (
        srbench.run(SHIPPED, photos, metrics="psnr,ssim,lpips", device=device, speed=False).summary
        for device in ("cpu", "cuda")
    )
    for metric in ("psnr", "ssim", "lpips"):
        assert gpu[metric].tolist() == pytest.approx(cpu[metric].tolist(), abs=1e-3)


def test_speed_has_the_saturating_batch_and_peak_memory(photos):
    row = srbench.run("dscsrgan", photos, device="cuda").summary.iloc[0]
    assert row["device"] == torch.cuda.get_device_name()
    assert row["batch_images_per_s"] >= row["images_per_s"] > 0
    assert row["peak_memory_mb"] > 3 * 1280 * 720 * 4 / 1e6


def test_crops_are_cut_without_waiting_for_the_gpu():
    sampler = CropSampler([torch.randint(256, (1, 3, 40, 40), dtype=torch.uint8, device="cuda")], 16)
    torch.cuda.set_sync_debug_mode("error")
    try:
        assert sampler.draw(4).is_cuda
    finally:
        torch.cuda.set_sync_debug_mode("default")


@pytest.mark.parametrize("make_optimizer", [adam, Soap])
def test_a_replayed_step_equals_an_eager_one(make_optimizer):
    def fitted_weight(wrap):
        torch.manual_seed(0)
        layer = conv(3, 3, bias=False).cuda()
        optimizer = make_optimizer(layer.parameters())
        step = wrap(lambda lr, hr: descend({"mse": (layer(lr) - hr).square().mean()}, optimizer))
        for index in range(10):
            set_rate(optimizer, 0.01 / (index + 1))
            step(*torch.rand(2, 1, 3, 8, 8, device="cuda"))
        return layer.weight

    torch.testing.assert_close(
        fitted_weight(GraphedStep), fitted_weight(lambda update: update), atol=1e-4, rtol=0
    )


def test_umgsr_fits_in_bf16_and_beats_bicubic(photos):
    results = srbench.run("bicubic,umgsr", photos, device="cuda", speed=False)
    assert results.summary["psnr"][1] > results.summary["psnr"][0]
    assert results.manifest["methods"]["umgsr"]["card"]["fit_precision"] == "bf16"


@pytest.mark.parametrize("method", ["dscsrgan", "srgan", "wsrgan"])
def test_both_training_stages_run_and_resume(tmp_path, monkeypatch, method):
    for name in ("astronaut", "chelsea", "coffee"):
        save(tmp_path / f"data/{name}.png", photo(name, 128, 128))
    settings = TrainSettings(
        method=method,
        data=tmp_path / "data",
        out=Path("out"),
        steps=300,
        adversarial_steps=20,
        device="cuda",
    )
    write = TrainingFolder.write_checkpoint

    def write_then_stop(*args):
        write(*args)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(trainer, "CHECKPOINT_EVERY_S", 0)
        patch.setattr(TrainingFolder, "write_checkpoint", write_then_stop)
        with pytest.raises(KeyboardInterrupt):
            trainer.train(settings)
    trainer.train(settings)
    assert [
        stage["validation"]["psnr"] > 22 for stage in json.loads(Path("out/card.json").read_text())["stages"]
    ] == [True, True]


@pytest.mark.parametrize("spec", ["zssr", "zssr:told=true", "zssr:recipe=paper:steps=300"])
def test_zssr_fits_and_beats_bicubic(photos, spec):
    psnr = srbench.run(["bicubic", spec], photos, device="cuda", speed=False).summary["psnr"]
    assert psnr[1] > psnr[0]


@pytest.mark.parametrize(
    "mode", [{"precision": "bf16"}, {"precision": "fp16"}, {"compile": True}, {"tile": 8}]
)
def test_every_mode_scores_near_the_plain_one(photos, mode):
    plain, other = (
        srbench.run(
            f"{SHIPPED},umgsr:steps=20,zssr:steps=20", photos, device="cuda", speed=False, limit=1, **each
        )
        for each in ({}, mode)
    )
    assert other.summary["psnr"].tolist() == pytest.approx(plain.summary["psnr"].tolist(), abs=0.3)


def test_two_workers_on_gpus_score_as_one_does(photos):
    devices = f"cuda:0,cuda:{torch.cuda.device_count() - 1}"
    one, two = (srbench.run("edsr", photos, device=each, cache=False).summary for each in ("cuda:0", devices))
    assert two["psnr"][0] == pytest.approx(one["psnr"][0], abs=1e-3)
    assert two["device"][0] == one["device"][0]
