"""One model must never be taken for another: not by --out, the leaderboard, the gate or the cache."""

import json
import os
import random
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import save_file
from torch import nn

import srbench
from helpers import CONFIGURED, CPU, ROOT, photo, quick, run_into, save, sharp
from srbench.engine.probe import probe_upscaler
from srbench.images.tensors import to_tensor
from srbench.toolkit import enlarge

PLUGIN = """
import os
from torch import nn
import srbench
from settings import SHIFT

class Net(nn.Upsample):
    def forward(self, lr):
        return super().forward(lr) + 0.00 + SHIFT + float(os.environ["SHIFT"])

@srbench.hookimpl
def srbench_methods():
    load = lambda options, setup: srbench.Model(network=Net(scale_factor=4), origin="a test")
    return [srbench.Method(name="ours", summary="", load=load)]
"""
ZERO_SHOT_PLUGIN = """
from safetensors.torch import load_file
from torch import nn
import srbench

def new_network():
    return nn.Sequential(nn.Upsample(scale_factor=4), nn.Conv2d(3, 3, 1, bias=False))

def load(options, setup):
    start = load_file("start.safetensors") if {in_loader} else None

    def fit(lr, report):
        network = new_network()
        network.load_state_dict(start or load_file("start.safetensors"))
        return network

    zero_shot = srbench.ZeroShot(fit=fit, steps=lambda height, width: 1)
    return srbench.Model(network=new_network(), origin="a test", zero_shot=zero_shot)

@srbench.hookimpl
def srbench_methods():
    return [srbench.Method(name="ours", summary="", load=load)]
"""
PADDED = """
import os
from torch import nn

class Padded(nn.Module):
    def forward(self, lr):
        height, width = lr.shape[2:]
        padded = nn.functional.pad(lr, (0, -width % 16, 0, -height % 16), os.environ["PADDING"])
        sr = nn.functional.interpolate(padded, scale_factor=4, mode="bicubic")
        return sr[..., : 4 * height, : 4 * width]
"""
FACTORY = "python:factory=model.py@Configured:label=ours"


def export_onnx(gain):
    """Its weights lie in m.onnx.data, and m.onnx is the same for every gain."""
    import onnx
    from onnx import TensorProto, helper, numpy_helper

    weights = gain * np.eye(3, dtype=np.float32).repeat(16, axis=0).reshape(48, 3, 1, 1)
    graph = helper.make_graph(
        [
            helper.make_node("Conv", ["lr", "weights"], ["deep"]),
            helper.make_node("DepthToSpace", ["deep"], ["sr"], blocksize=4, mode="CRD"),
        ],
        "upscale",
        [helper.make_tensor_value_info("lr", TensorProto.FLOAT, [1, 3, "h", "w"])],
        [helper.make_tensor_value_info("sr", TensorProto.FLOAT, [1, 3, "H", "W"])],
        [numpy_helper.from_array(weights, "weights")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    Path("m.onnx.data").unlink(missing_ok=True)
    onnx.save(model, "m.onnx", save_as_external_data=True, location="m.onnx.data", size_threshold=0)


@pytest.fixture
def version(request, install_plugin, monkeypatch):
    """Calling it sets up the first or the changed version of the method `ours`, and returns that method."""

    def set_up(*, changed):
        case, gain = request.param, 0.9 if changed else 1
        if case == "configuration file":
            Path("model.py").write_text(CONFIGURED)
            Path("gain.txt").write_text(str(gain))
            return FACTORY
        if case.startswith("plugin's"):
            shift = {case: "0.10" if changed else "0.00"}
            monkeypatch.setenv("SHIFT", shift.get("plugin's environment", "0"))
            source = PLUGIN.replace("0.00", shift.get("plugin's code", "0"))
            install_plugin("ours", source, settings="SHIFT = " + shift.get("plugin's import", "0"))
            return "ours"
        if case == "module's mode":
            return srbench.wrap(nn.Upsample(scale_factor=4, mode="nearest" if changed else "bicubic"), "ours")
        if case == "closure":
            return srbench.wrap(lambda lr: gain * sharp(lr), "ours")
        if case == "padding":
            Path("model.py").write_text(PADDED)
            monkeypatch.setenv("PADDING", "constant" if changed else "replicate")
            return "python:factory=model.py@Padded:label=ours"
        if case == "onnx data":
            export_onnx(gain)
            return "onnx:path=m.onnx:label=ours"
        install_plugin("ours", ZERO_SHOT_PLUGIN.format(in_loader=case == "start weights in the loader"))
        save_file({"1.weight": gain * torch.eye(3).view(3, 3, 1, 1)}, "start.safetensors")
        return "ours"

    return set_up


IN_FILES = [
    "configuration file",
    "plugin's code",
    "plugin's import",
    "plugin's environment",
    "padding",
    "onnx data",
    "start weights in the loader",
    "start weights in the fit",
]
every_change = pytest.mark.parametrize("version", [*IN_FILES, "module's mode", "closure"], indirect=True)


@pytest.fixture
def sets(tmp_path):
    for name, side in (("a/small", 32), ("a/large", 64), ("b/other", 40)):
        save(tmp_path / f"{name}.png", photo("coffee", side, side))


def row_names(*runs):
    return sorted(
        line.split("  ")[0] for line in srbench.leaderboard(runs).splitlines() if line[:4] == "ours"
    )


@pytest.mark.slow
@every_change
@pytest.mark.usefixtures("sets")
def test_a_changed_model_is_another_method_everywhere_and_an_unchanged_one_is_the_same(version):
    base = run_into("base", version(changed=False), "a")
    assert run_into("base", version(changed=False), "a").images.equals(base.images)
    run_into("same", version(changed=False), "b")
    assert row_names("base", "same") == ["ours"]

    with pytest.raises(
        srbench.InputError, match=r"different run \(ours changed its .*output on the probe image"
    ):
        run_into("base", version(changed=True), "a")
    assert srbench.load("base").images.equals(base.images)
    run_into("other", version(changed=True), "b")
    assert row_names("base", "other") == ["ours (base)", "ours (other)"]
    assert "The rows ours (base) and ours (other) differ in their" in srbench.leaderboard(["base", "other"])
    comparison = srbench.compare("base", run_into("new", version(changed=True), "a"))
    assert not comparison.passed
    assert comparison.changes[0].startswith("ours changed its")


@pytest.mark.parametrize("version", IN_FILES, indirect=True)
@pytest.mark.usefixtures("sets")
@pytest.mark.slow
def test_the_cache_serves_an_unchanged_model_and_never_a_changed_one(version, computed):
    first = quick(version(changed=False), "a")
    assert computed().outputs == [("ours", "large"), ("ours", "small")]
    assert quick(version(changed=False), "a").equals(first)
    assert computed().outputs == [("ours", "large")]  # the spot check
    changed = quick(version(changed=True), "a")
    assert changed["psnr"][0] == quick(version(changed=True), "a", cache=False)["psnr"][0] < first["psnr"][0]


@pytest.mark.slow
def test_a_setting_that_acts_on_large_images_only_gives_no_stale_hit(tmp_path):
    for side in (32, 280, 300):
        save(tmp_path / f"set/{side}.png", photo("astronaut", side, side))
    Path("model.py").write_text(CONFIGURED.replace("self.gain *", "(self.gain if lr.shape[2] > 64 else 1) *"))
    Path("gain.txt").write_text("1")
    quick(FACTORY, "set")
    Path("gain.txt").write_text("0.9")
    assert quick(FACTORY, "set").equals(quick(FACTORY, "set", cache=False))


def test_two_onnx_exports_that_differ_only_in_their_data_file_have_two_weights_hashes(photos):
    graphs, hashes = set(), set()
    for gain in (1, 0.9):
        export_onnx(gain)
        graphs.add(Path("m.onnx").read_bytes())
        hashes.add(
            srbench.run("onnx:path=m.onnx:label=m", photos, speed=False).manifest["methods"]["m"][
                "weights_sha256"
            ]
        )
    assert (len(graphs), len(hashes)) == (1, 2)


@pytest.mark.parametrize("module", ["blocks", "blocks.upsampling"])
def test_a_model_gets_its_own_neighbour_whatever_the_caller_has_imported(photos, monkeypatch, module):
    for mode in ("nearest", "bilinear"):
        neighbour = Path(mode, *module.split(".")).with_suffix(".py")
        neighbour.parent.mkdir(parents=True)
        neighbour.write_text(f"MODE = {mode!r}")
        Path(mode, "model.py").write_text(
            f"from torch import nn\nfrom {module} import MODE\nnet = nn.Upsample(scale_factor=4, mode=MODE)"
        )
    monkeypatch.syspath_prepend(Path("nearest").resolve())
    try:
        imported = import_module(module)
        expected, ours = quick("bilinear,python:factory=bilinear/model.py@net", photos)["psnr"]
        assert ours == pytest.approx(expected, abs=1e-3)
        assert sys.modules[module] is imported
    finally:
        for name in {module, "blocks"}:
            del sys.modules[name]


@pytest.mark.usefixtures("sets")
@pytest.mark.slow
def test_a_method_that_fails_on_the_probe_is_scored_but_never_taken_for_itself(computed, caplog):
    Path("model.py").write_text(CONFIGURED.replace("return", "assert lr.shape[2] < 20\n        return"))
    Path("gain.txt").write_text("1")
    assert run_into("a run", FACTORY, "a").failed.empty
    assert "ours fails on the probe image at each of 53x47, 48x48" in caplog.text
    with pytest.raises(srbench.InputError, match="ours fails on the probe image"):
        run_into("a run", FACTORY, "a")
    run_into("b run", FACTORY, "b")
    assert row_names("a run", "b run") == ["ours (a run)", "ours (b run)"]
    computed()
    quick(FACTORY, "a")
    assert len(computed().outputs) == 2


@pytest.mark.usefixtures("sets")
def test_a_function_that_is_redefined_for_large_images_only_is_another_method():
    run_into("first", srbench.wrap(lambda lr: sharp(lr), "ours"), "a")
    run_into("second", srbench.wrap(lambda lr: sharp(lr if lr.shape[2] < 64 else 0.9 * lr), "ours"), "b")
    assert row_names("first", "second") == ["ours (first)", "ours (second)"]


@pytest.mark.usefixtures("sets")
def test_a_method_that_draws_from_numpy_repeats_and_leaves_the_caller_s_generators_alone():
    def noisy(lr):
        return sharp(lr) + 0.01 * np.random.rand() + 0.01 * random.random()

    states = np.random.get_state()[1].tolist(), random.getstate()
    first = run_into("run", noisy, "a", seeds=2).images
    assert (np.random.get_state()[1].tolist(), random.getstate()) == states
    np.random.rand(), random.random()
    assert run_into("run", noisy, "a", seeds=2).images.equals(first)
    assert first["psnr"].is_unique


@pytest.mark.usefixtures("sets")
@pytest.mark.slow
def test_a_neighbour_that_the_caller_imported_is_shared_until_it_is_edited(monkeypatch, computed):
    Path("model.py").write_text("from torch import nn\nimport own\nnet = nn.Upsample(None, 4, own.MODE)")
    Path("own.py").write_text("MODE = 'bicubic'")
    os.utime("own.py", (0, 0))
    monkeypatch.syspath_prepend(Path.cwd())
    import_module("own").MODE = "nearest"
    try:
        methods = "nearest,bilinear,python:factory=model.py@net:label=ours"
        for _ in range(2):
            nearest, bilinear, ours = quick(methods, "a")["psnr"]
            assert ours == nearest
            assert ("ours", "small") in computed().outputs  # the file does not say what ran
        Path("own.py").write_text("MODE = 'bilinear'")
        assert quick(methods, "a")["psnr"][2] == pytest.approx(bilinear, abs=1e-2)
    finally:
        del sys.modules["own"]


@pytest.mark.usefixtures("sets")
def test_a_factory_s_outputs_are_computed_again_after_pip_installs_anything(monkeypatch, computed):
    Path("model.py").write_text(CONFIGURED)
    Path("gain.txt").write_text("1")
    quick(FACTORY, "a")
    Path("site/library-2.dist-info").mkdir(parents=True)
    Path("site/library-2.dist-info/RECORD").touch()
    monkeypatch.syspath_prepend("site")
    computed()
    quick(FACTORY, "a")
    assert ("ours", "small") in computed().outputs


def test_the_probe_leaves_no_trace_in_the_network_that_is_scored(photos):
    class RemembersItsFirstSize(nn.Module):
        size = None

        def forward(self, lr):
            self.size = self.size or lr.shape
            assert lr.shape == self.size
            return sharp(lr)

    assert quick(RemembersItsFirstSize(), photos, limit=1)["status"][0] == "ok"


def test_a_module_that_a_function_calls_for_large_images_only_runs_in_eval_mode(tmp_path):
    save(tmp_path / "set/large.png", photo("astronaut", 280, 280))
    dropout = nn.Dropout()
    psnr = quick([sharp, lambda lr: sharp(dropout(lr) if lr.shape[2] > 64 else lr)], "set")["psnr"]
    assert psnr[0] == psnr[1]


def probe_of(function):
    return probe_upscaler("ours", lambda lr: function(to_tensor(lr, CPU)), scale=4)


@given(top=st.integers(0, 184), left=st.integers(0, 188), channel=st.integers(0, 2))
def test_the_probe_sees_a_few_pixels_change_by_a_few_levels(top, left, channel):
    def damaged(lr):
        sr = sharp(lr)
        sr[0, channel, top : top + 4, left : left + 4] += 4 / 255
        return sr

    assert not probe_of(sharp).agrees_with(probe_of(damaged))


def test_the_probe_allows_for_another_processor_s_rounding():
    assert probe_of(sharp).agrees_with(probe_of(lambda lr: enlarge(lr.double(), 4)))
    assert probe_of(sharp).agrees_with(probe_of(lambda lr: sharp(lr) * (1 + 1e-5)))
    assert not probe_of(sharp).agrees_with(probe_of(lambda lr: sharp(lr) * (1 + 2e-4)))


def test_a_network_that_needs_sides_of_32_is_probed_at_such_a_size():
    assert probe_of(lambda lr: sharp(lr.unflatten(2, (-1, 32)).flatten(2, 3))).input_size == (64, 64)


def test_the_probe_is_still_the_one_that_stored_runs_have():
    stored = json.loads((ROOT / "tests/stored/format-1-with-identity/run.json").read_text("utf-8"))
    values = stored["methods"]["bicubic"]["identity"]["probe"]["values"]
    assert probe_of(sharp).values == pytest.approx(values, abs=1e-6)
