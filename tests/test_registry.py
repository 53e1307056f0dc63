import itertools
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import srbench
import srbench.toolkit
from helpers import ROOT, Function, assert_refused, method, quick, repeat_pixels
from srbench.registry import installed

CALLS = itertools.count()
OFFER = """
import srbench
from helpers import method

@srbench.hookimpl
def {hook}():
    return [method({name!r})]
"""


@pytest.mark.parametrize(
    "source",
    ["import no_such_library", OFFER.format(hook="srbench_methods", name="x").replace("[", "1 / 0 or [")],
)
def test_a_broken_plugin_is_named_and_the_others_work(install_plugin, caplog, source):
    install_plugin("broken", source)
    install_plugin("sound", OFFER.format(hook="srbench_methods", name="mine"))
    assert ("mine" in installed().methods, "x" in installed().methods) == (True, False)
    assert "Plugin broken failed" in caplog.text


def test_a_misspelt_hook_is_an_error(install_plugin):
    install_plugin("typo", OFFER.format(hook="srbench_method", name="mine"))
    with pytest.raises(srbench.InputError, match=r"typo.*Did you mean 'srbench_methods'"):
        installed()


def test_a_taken_name_is_an_error_only_when_it_is_asked_for(install_plugin, photos, cli):
    install_plugin("rival", OFFER.format(hook="srbench_methods", name="ibp"))
    assert quick("bicubic", photos)["status"][0] == "ok"
    assert len(re.findall(r"^ibp ", cli("list", "methods").stdout, re.M)) == 2
    assert_refused(cli("run", "--methods", "ibp"), "'ibp'", "srbench_bicubic", "rival")


def test_the_wrong_kind_of_offer_is_an_error(install_plugin):
    install_plugin("muddled", OFFER.format(hook="srbench_datasets", name="mine"))
    with pytest.raises(srbench.InputError, match=r"must return srbench\.Datasets"):
        installed()


def test_a_plugin_adds_a_data_set_and_a_metric_and_hears_of_the_run(install_plugin, photos):
    source = f"""
from pathlib import Path
import srbench

@srbench.hookimpl
def srbench_datasets():
    files = {{"cup": Path({str(photos)!r}, "cup.png")}}
    return [srbench.Dataset(name="cups", summary="", locate=lambda scale: files)]

@srbench.hookimpl
def srbench_metrics():
    width = lambda pair: pair.inside_border()[1].shape[1]
    facts = dict(name="width", summary="", higher_is_better=True, implementation="v1")
    return [srbench.Metric(load=lambda device: width, **facts)]

@srbench.hookimpl
def srbench_run_finished(results):
    Path("heard.txt").write_text(str(results.summary["width"][0]))
"""
    install_plugin("extras", source)
    results = srbench.run("bicubic", "cups", metrics="width", speed=False)
    assert Path("heard.txt").read_text() == "88.0"
    assert results.manifest["metrics"]["width"]["implementation"] == "v1"


@pytest.mark.slow
def test_the_example_plugin_installs_and_runs(tmp_path):
    install = ["pip", "install", "-q", "--no-deps", "--no-index", "--no-build-isolation", "--target", "site"]
    subprocess.run([sys.executable, "-m", *install, ROOT / "plugins/example"], check=True)
    script = """
import srbench
srbench.check_method("sharpen")
srbench.run("bicubic,sharpen:amount=0.5", "textures", metrics="psnr,mae", speed=False, out="run")
"""
    subprocess.run([sys.executable, "-c", script], check=True, env=os.environ | {"PYTHONPATH": "site"})
    plain, sharpened = srbench.load("run").summary["mae"]
    assert 0 < sharpened < plain


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", sorted(installed().methods.keys() - {"checkpoint", "outputs", "python", "onnx"})
)
def test_every_built_in_method_conforms(name):
    assert srbench.check_method(name + ":steps=2" * (name in ("umgsr", "zssr"))) is None


@pytest.mark.parametrize(
    ("function", "extra", "rule"),
    [
        (lambda lr: repeat_pixels(lr).flip(1), {}, "must show the input"),
        (lambda lr: repeat_pixels(lr).mT, {}, "has shape"),
        (lambda lr: repeat_pixels(lr) * 255, {}, "not from 0 to 1"),
        (lambda lr: repeat_pixels(lr) + next(CALLS) % 2 / 100, {}, "one seed"),
        (lambda lr: repeat_pixels(lr.mul_(0.999)), {}, "leave its input"),
        (repeat_pixels, {"rewrite": Function(lambda lr: repeat_pixels(lr) + 0.001)}, "the rewrite"),
    ],
)
def test_the_conformance_check_names_the_broken_rule(function, extra, rule):
    with pytest.raises(AssertionError, match=rule):
        srbench.check_method(method("broken", function, **extra))
