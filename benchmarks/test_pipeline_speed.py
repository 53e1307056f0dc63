"""A tiny network over ten 2K images, from files to scores."""

from itertools import count

import pytest
import torch

import srbench

NETWORK = {"type": "SRVGGNetCompact", "num_feat": 8, "num_conv": 0, "upscale": 4, "act_type": "relu"}
ON_LUMA = {"crop_border": 4, "test_y_channel": True}


@pytest.fixture
def peer(basicsr, data, tmp_path):
    """BasicSR's model and loader, set up as its test script does. It reads LR files, which it is given."""
    (lr,) = srbench.fetch(data / "DIV2K_valid_10", lr=tmp_path / "lr")
    metrics = {name: {"type": f"calculate_{name}", **ON_LUMA} for name in ("psnr", "ssim")}
    options = {
        "model_type": "SRModel",
        "num_gpu": 0,
        "dist": False,
        "is_train": False,
        "path": {},
        "name": "tiny",
    }
    torch.manual_seed(0)
    model = basicsr.build_model(options | {"network_g": NETWORK, "val": {"metrics": metrics}})
    torch.nn.init.normal_(model.net_g.body[-1].weight, std=0.002)
    torch.nn.init.zeros_(model.net_g.body[-1].bias)
    folders = {
        "dataroot_gt": str(data / "DIV2K_valid_10"),
        "dataroot_lq": str(lr),
        "io_backend": {"type": "disk"},
    }
    dataset = {"name": "div2k", "type": "PairedImageDataset", "phase": "test", "scale": 4, **folders}
    return model, basicsr.build_dataloader(basicsr.build_dataset(dataset), dataset, num_gpu=0)


@pytest.mark.benchmark(group="files to scores")
@pytest.mark.parametrize("tool", ["srbench", "basicsr"])
def test_pipeline(benchmark, peer, data, tmp_path, monkeypatch, tool):
    (model, loader), rounds = peer, count()

    def with_srbench():
        folder = tmp_path / str(next(rounds))
        monkeypatch.setenv("SRBENCH_CACHE", str(folder / "cache"))  # empty, so that nothing is reused
        results = srbench.run(
            model.net_g, data / "DIV2K_valid_10", speed=False, device="cpu", out=folder / "run"
        )
        return results.summary["psnr"][0]

    def with_basicsr():
        model.validation(loader, current_iter=0, tb_logger=None, save_img=False)
        return model.metric_results["psnr"]

    expected = with_srbench()
    psnr = benchmark.pedantic(with_srbench if tool == "srbench" else with_basicsr, rounds=3)
    assert psnr == pytest.approx(expected, abs=1e-3)
