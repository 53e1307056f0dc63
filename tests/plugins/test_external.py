import os
import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest
import torch
from spandrel.architectures.Compact import Compact
from torch import nn

import srbench
from helpers import assert_refused, photo, quick, save
from srbench.images.pixels import read_image
from srbench.toolkit import enlarge

MODEL = """
from torch import nn
from blocks import MODE

def build(scale):
    return nn.Sequential(nn.Upsample(scale_factor=scale, mode=MODE), nn.PReLU())

def number():
    return 3

if __name__ == "__main__":
    raise SystemExit("training started")
"""


def up(lr):
    return enlarge(lr, 4)


def run_words(spec, dataset="sample"):
    return "run", "--methods", spec, "--datasets", dataset, "--no-speed"


class Viewing(nn.Module):
    def __init__(self):
        super().__init__()
        with warnings.catch_warnings(action="ignore"):
            self.conv = nn.utils.weight_norm(nn.Conv2d(3, 3, 3, padding=1))
        self.dropout = nn.Dropout()

    def forward(self, lr):
        return self.dropout(up(lr + 0 * self.conv(lr).view(1, -1).sum()))


def test_a_module_and_a_function_are_methods_and_the_module_is_left_as_it_was(photos):
    module = Viewing()
    summary = quick(["bicubic", module, up], photos)
    assert summary["method"].tolist() == ["bicubic", "Viewing", "up"]
    assert summary["psnr"].nunique() == 1
    assert (summary["params"][1], summary["params"].isna()[2]) == (87, True)
    assert module.training
    assert module.conv.weight_v.is_contiguous()


@pytest.mark.filterwarnings("ignore:.*global hooks")
@pytest.mark.slow
def test_a_function_runs_the_modules_that_it_calls_in_eval_mode_and_leaves_them_as_they_were(photos):
    module = nn.Sequential(nn.Upsample(scale_factor=4), nn.BatchNorm2d(3), nn.Dropout())
    compiled = torch.compile(module, backend="eager", fullgraph=True)
    functions = [module.forward, lambda lr: module(lr), srbench.wrap(lambda lr: compiled(lr), "compiled")]
    summary = quick([module, *functions], photos)
    assert summary["psnr"].tolist() == pytest.approx([summary["psnr"][0]] * 4, abs=1e-4)
    assert all(part.training for part in module.modules())
    assert module[1].num_batches_tracked == 0


def test_a_function_that_fits_a_module_keeps_charge_of_its_mode(photos):
    def fitting(lr):
        with torch.inference_mode(False):
            norm = nn.BatchNorm2d(3)
            for gradients in (False, True, False, True):
                with torch.set_grad_enabled(gradients):
                    norm(lr.clone())
        assert norm.training
        return up(lr)

    assert quick(fitting, photos)["status"][0] == "ok"


def test_range_luma_and_upscaled_input_are_options(photos):
    def expecting(low, high, channels=3):
        def network(x):
            assert x.shape[1] == channels
            assert low <= x.min() < (low + high) / 2 < x.max() <= high
            return up(x)

        return network

    methods = [
        "bicubic",
        srbench.wrap(expecting(0, 255), "levels", range="0..255"),
        srbench.wrap(expecting(-1, 1), "signed", range="-1..1"),
        srbench.wrap(lambda x: 2 * up(x) - 1, "tanh", output_range="-1..1"),
        srbench.wrap(expecting(16, 235, 1), "luma", range="0..255", luma=True),
        srbench.wrap(nn.Identity(), luma=True, upscaled=True),
    ]
    psnr = quick(methods, photos)["psnr"]
    assert psnr.tolist() == pytest.approx([psnr[0]] * 6, abs=1e-3)
    with pytest.raises(srbench.InputError, match="Did you mean 'range'"):
        srbench.wrap(up, rnage="0..255")


@pytest.mark.parametrize(
    ("network", "options"),
    [
        (lambda x: 255 * up(x), {}),
        (lambda x: 2 * up(x) - 1, {}),
        (lambda x: up(x / 255), {"range": "0..255"}),
        (lambda x: up(x + 1) / 2, {"range": "-1..1"}),
    ],
)
def test_output_in_another_range_is_an_error_that_names_the_option(tmp_path, network, options):
    save(tmp_path / "bright/cat.png", 140 + photo("chelsea", 64, 64) // 3)
    row = quick(srbench.wrap(network, **options), "bright").iloc[0]
    assert (row["status"], np.isnan(row["psnr"])) == ("failed", True)
    assert "range=" in row["error"]


def test_two_factories_each_get_their_own_neighbours(tmp_path, photos):
    for mode in ("nearest", "bilinear"):
        (tmp_path / mode).mkdir()
        (tmp_path / mode / "model.py").write_text(MODEL)
        (tmp_path / mode / "blocks.py").write_text(f"MODE = {mode!r}")
    specs = "nearest,bilinear,python:factory=nearest/model.py@build,python:factory=bilinear/model.py@build"
    summary = quick(specs, photos, scale=3)
    assert summary["psnr"][2:].tolist() == pytest.approx(summary["psnr"][:2].tolist(), abs=1e-3)
    assert (summary["params"][2], summary["origin"][2]) == (1, "model.py@build")


@pytest.mark.parametrize("factory", ["model.py@build", "team.model@build"])
@pytest.mark.slow
def test_an_edit_to_a_file_that_the_factory_imports_makes_another_run(photos, monkeypatch, factory):
    monkeypatch.syspath_prepend(".")
    folder = Path("team" if factory.startswith("team") else ".")
    folder.mkdir(exist_ok=True)
    (folder / "model.py").write_text(MODEL.replace("from blocks", f"from {'.' * bool(folder.name)}blocks"))
    (folder / "blocks.py").write_text("MODE = 'bicubic'")
    for _ in range(2):
        quick(f"python:factory={factory}", photos, out="base")
    (folder / "blocks.py").write_text("MODE = 'nearest'")
    with pytest.raises(srbench.InputError, match="holds a different run"):
        quick(f"python:factory={factory}", photos, out="base")


@pytest.mark.slow
def test_a_factory_s_weights_load_strictly_and_its_faults_are_named(cli):
    Path("model.py").write_text(MODEL)
    Path("blocks.py").write_text("MODE = 'nearest'")
    torch.save({"module.1.weight": torch.ones(1)}, "good.pth")
    torch.save({"2.weight": torch.ones(1)}, "bad.pth")
    assert (
        "model.py@build, good.pth" in cli(*run_words("python:factory=model.py@build:weights=good.pth")).stdout
    )
    for options, words in {
        ":factory=model.py@build:weights=bad.pth": "1.weight is absent",
        ":factory=model.py@number": "gives a int",
        ":factory=model.py@bild": "defines no bild",
        ":factory=model.py": "FILE.py@NAME",
        ":factory=none.py@build": "no file at none.py",
        "": "python:factory=",
    }.items():
        assert_refused(cli(*run_words(f"python{options}")), words)


@pytest.fixture
def compact():
    network = Compact(num_feat=8, num_conv=2, upscale=4)
    nn.init.zeros_(network.body[-1].weight)
    nn.init.zeros_(network.body[-1].bias)
    return network


def test_a_checkpoint_runs_and_an_overflow_is_not_clamped_away(compact, photos):
    torch.save({"params": compact.state_dict()}, "good.pth")
    nn.init.constant_(compact.body[-1].bias, torch.inf)
    torch.save(compact.state_dict(), "overflowing.pth")
    summary = quick("nearest,checkpoint:path=good.pth,checkpoint:path=overflowing.pth", photos)
    assert summary["psnr"][1] == summary["psnr"][0]
    assert summary["macs"][1] > 0
    assert "not finite" in summary["error"][2]


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize("spec", ["checkpoint:path", "espcn:weights"])
def test_a_file_that_is_damaged_or_would_run_code_is_refused(compact, cli, spec):
    torch.save(compact.state_dict(), "whole.pth")
    Path("cut.pth").write_bytes(Path("whole.pth").read_bytes()[:3000])
    Path("page.pth").write_text("<html>Sign in</html>")
    Path("cut.safetensors").write_bytes(b"\xff\0\0\0\0\0\0\0{")
    torch.save({"params": compact.state_dict(), "extra": Trap()}, "trap.pth")
    torch.save(compact, "module.pth")
    torch.jit.trace(compact, torch.rand(1, 3, 8, 8)).save("script.pt")
    torch.save({"epoch": 1, "optimizer": {}}, "other.pth")
    for files, cause in (
        ("cut.pth page.pth cut.safetensors", "truncated, damaged"),
        ("trap.pth module.pth script.pt", "would run code"),
        ("other.pth", "it has epoch, optimizer"),
    ):
        for file in files.split():
            assert_refused(cli(*run_words(f"{spec}={file}")), file, cause)
    assert not Path("sprung").exists()


def test_a_checkpoint_of_another_scale_or_architecture_is_refused(compact, cli):
    torch.save(compact.state_dict(), "x4.pth")
    torch.save({k: v for k, v in compact.state_dict().items() if k != "body.2.bias"}, "short.pth")
    torch.save(nn.Linear(2, 2).state_dict(), "linear.pth")
    assert_refused(cli(*run_words("checkpoint:path=x4.pth"), "--scale", 2), "for x4, not x2")
    assert_refused(cli(*run_words("checkpoint:path=short.pth")), "body.2.bias")
    assert_refused(cli(*run_words("checkpoint:path=linear.pth")), "no architecture that spandrel knows")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.slow
def test_an_onnx_model_scores_as_its_module_does(compact, photos, cli):
    nn.init.normal_(compact.body[-1].weight, std=0.01)
    example = (torch.rand(1, 3, 8, 8),)
    torch.onnx.export(compact, example, "fixed.onnx", dynamo=False)
    torch.onnx.export(compact, example, "m.onnx", input_names=["x"], dynamic_axes={"x": [2, 3]}, dynamo=False)
    summary = srbench.run([compact, "onnx:path=m.onnx"], photos).summary
    assert summary["psnr"][1] == pytest.approx(summary["psnr"][0], abs=1e-3)
    assert summary["latency_ms"][1] > 0
    assert summary.loc[1, ["params", "macs", "peak_memory_mb"]].isna().all()
    Path("cut.onnx").write_bytes(Path("m.onnx").read_bytes()[:500])
    assert_refused(cli(*run_words("onnx:path=fixed.onnx")), "dynamic height and width")
    assert_refused(cli(*run_words("onnx:path=cut.onnx")), "cannot be loaded as ONNX")
    assert_refused(cli(*run_words("onnx:path=m.onnx:luma=true")), "channels")


@pytest.mark.usefixtures("standard_data")
def test_rcan_s_outputs_score_as_published_and_have_no_speed(fixtures):
    row = srbench.run(f"outputs:path={fixtures}/oracles/rcan/x4", "set5").summary.iloc[0]
    assert (row["psnr"], row["ssim"]) == pytest.approx((32.633562, 0.900241), abs=1e-5)
    assert row[["params", "macs", "latency_ms", "images_per_s", "peak_memory_mb"]].isna().all()
    assert quick(f"outputs:path={fixtures}/oracles/rcan", "set5", scale=3)["psnr"][0] == pytest.approx(
        34.742155
    )


@pytest.mark.slow
def test_saved_images_score_the_same_again_from_a_subfolder_for_each_set(photos):
    first = srbench.run("ibp", ["sample", photos], speed=False, save_images=True)
    again = srbench.run(f"outputs:path={first.folder}/images/ibp:label=ibp", ["sample", photos])
    assert again.images.equals(first.images)


@pytest.mark.parametrize("pattern", ["{}.PNG", "{}x4.bmp", "{}_x4_SR.png", "SR-{}.png", "{}_GT_model_2.png"])
def test_outputs_are_matched_by_name_however_a_tool_marks_them(tmp_path, pattern):
    for top, name in enumerate(["1", "12", "2", "cat", "cat_2"]):
        save(tmp_path / f"set/{name}.png", photo("chelsea", 24, 24, top=9 * top))
        save(tmp_path / "out" / pattern.format(name), photo("chelsea", 24, 24, top=9 * top))
    assert quick("outputs:path=out", "set")["psnr"][0] == np.inf


def test_a_missing_doubled_or_wrongly_sized_output_is_named(photos, tmp_path, cli):
    words = run_words("outputs:path=out", photos)
    for name in ("cup.png", "cup_SR.png"):
        save(tmp_path / "out" / name, read_image(photos / "cup.png"))
    assert_refused(cli(*words), "no output for cat", "cup (cup.png and cup_SR.png)")
    (tmp_path / "out/cup_SR.png").unlink()
    shutil.copy(photos / "cat.png", tmp_path / "out")
    assert_refused(cli(*words), "cat.png is 130x99", "128x96")
    assert_refused(cli(*run_words("outputs:path=out:ensemble=8")), "no ensemble")


def test_outputs_under_another_degradation_need_the_user_s_word(photos, cli):
    first = srbench.run("bicubic", photos, degradation="noise", speed=False, save_images=True)
    spec = f"outputs:path={first.folder}/images"
    assert_refused(cli(*run_words(spec, photos), "--degradation", "noise"), "same_lr=true")
    assert quick(f"{spec}:same_lr=true", photos, degradation="noise")["psnr"][0] == first.summary["psnr"][0]


def test_outputs_of_another_scale_or_another_set_are_refused(photos, tmp_path, cli):
    cup = read_image(photos / "cup.png")
    (photos / "cat.png").unlink()
    for name, pixels, cause in (
        ("x2/cup.png", cup, "named for x2"),
        ("marked/cup_ours_x2.png", cup, "named for x2"),
        ("other/cup.png", photo("chelsea", 96, 96), "No image in other shows"),
    ):
        save(tmp_path / name, pixels)
        assert_refused(cli(*run_words(f"outputs:path={Path(name).parent}", photos)), cause)
    save(tmp_path / "deep/x2/photos/cup.png", cup)
    for path in ("deep", "deep/x2"):
        assert_refused(cli(*run_words(f"outputs:path={path}", photos)), "named for x2")
    for name in ("marked/cup_ours_x4.png", "ensemble_x8/photos/cup.png"):
        save(tmp_path / name, cup)
        assert quick(f"outputs:path={Path(name).parts[0]}", photos)["psnr"][0] == np.inf


@pytest.mark.slow
def test_two_rows_never_share_a_network_or_a_package(tmp_path, photos, monkeypatch):
    for mode in ("nearest", "bilinear"):
        (tmp_path / mode / "scripts").mkdir(parents=True)
        (tmp_path / mode / "blocks.py").write_text(f"MODE = {mode!r}")
        (tmp_path / mode / "scripts/m.py").write_text(
            f"import sys\nsys.path.insert(0, {str(tmp_path / mode)!r}){MODEL}"
        )
    Path("zoo.py").write_text(
        "from torch import nn\nnet = nn.Sequential(nn.Upsample(scale_factor=4), nn.Conv2d(3, 3, 1))"
    )
    monkeypatch.syspath_prepend(tmp_path)
    for name, gain in (("a", 1), ("b", 0.97)):
        torch.save(
            {"1.weight": gain * torch.eye(3).view(3, 3, 1, 1), "1.bias": torch.zeros(3)}, f"{name}.pth"
        )
    factories = [
        "nearest/scripts/m.py@build",
        "bilinear/scripts/m.py@build",
        "zoo@net:weights=a.pth",
        "zoo@net:weights=b.pth",
    ]
    nearest, bilinear, a, b = quick([f"python:factory={each}" for each in factories], photos)["psnr"]
    assert bilinear > nearest == a > b
