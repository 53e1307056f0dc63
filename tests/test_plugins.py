import ast
import itertools
import os
import re
import subprocess
import sys
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

import pytest

import srbench
import srbench.toolkit
from helpers import ROOT, Function, method, page, repeat_pixels
from srbench.registry import discover, installed

CALLS = itertools.count()
OFFER = """
import srbench
from helpers import method

@srbench.hookimpl
def {hook}():
    return [method({name!r})]
"""


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    """Turns source text into an entry point."""
    monkeypatch.syspath_prepend(tmp_path)
    names = []

    def make(name, source):
        (tmp_path / f"{name}.py").write_text(source)
        names.append(name)
        return EntryPoint(name, name, "srbench")

    yield make
    for name in names:
        sys.modules.pop(name, None)


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.module, alias.name) for alias in node.names)


@pytest.mark.parametrize(
    "source",
    ["import no_such_library", OFFER.format(hook="srbench_methods", name="x").replace("[", "1 / 0 or [")],
)
def test_a_broken_plugin_is_named_and_the_others_work(plugin, caplog, source):
    points = [plugin("broken", source), plugin("sound", OFFER.format(hook="srbench_methods", name="mine"))]
    assert list(discover(points).methods) == ["mine"]
    assert "Plugin broken failed" in caplog.text


def test_a_misspelt_hook_is_an_error(plugin):
    with pytest.raises(srbench.InputError, match=r"typo.*Did you mean 'srbench_methods'"):
        discover([plugin("typo", OFFER.format(hook="srbench_method", name="mine"))])


def test_a_duplicate_name_is_an_error(plugin):
    points = [plugin(name, OFFER.format(hook="srbench_methods", name="mine")) for name in ("first", "second")]
    with pytest.raises(srbench.InputError, match="'mine', in first and second"):
        discover(points)


def test_the_wrong_kind_of_offer_is_an_error(plugin):
    with pytest.raises(srbench.InputError, match=r"must return srbench\.Datasets"):
        discover([plugin("muddled", OFFER.format(hook="srbench_datasets", name="mine"))])


def test_a_plugin_adds_a_data_set_and_a_metric_and_hears_of_the_run(plugin, photos, monkeypatch):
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
    registry = discover([*entry_points(group="srbench"), plugin("extras", source)])
    monkeypatch.setattr("srbench.api.run.installed", lambda: registry)
    results = srbench.run("bicubic", "cups", metrics="width", speed=False)
    assert Path("heard.txt").read_text() == "88.0"
    assert results.manifest["metrics"]["width"]["implementation"] == "v1"


def test_built_in_plugins_use_only_the_public_api():
    public = {"srbench": srbench.__all__, "srbench.toolkit": srbench.toolkit.__all__}
    for path in (ROOT / "plugins").rglob("*.py"):
        for module, name in imports(path):
            if module.partition(".")[0] == "srbench":
                assert name in [None, *public[module]], f"{path} imports {module}.{name}"


def test_imports_run_one_way():
    rows = re.findall(
        r"^\| (`.*?) \|", page("architecture.md").partition("## Layers")[2].partition("\n## ")[0], re.M
    )
    order = [name for row in rows for name in re.findall(r"`(\w+)(?:\.py|/)`", row)]
    for path in (ROOT / "srbench").rglob("*.py"):
        if (owner := path.relative_to(ROOT / "srbench").parts[0].removesuffix(".py")).startswith("__"):
            continue
        tree = ast.parse(path.read_text("utf-8"))
        tree.body = [node for node in tree.body if not ast.unparse(node).startswith("if TYPE_CHECKING")]
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "srbench":
                part = f"{node.module}.{node.names[0].name}".split(".")[1]
                assert part in order[order.index(owner) :], f"{path}: {node.module}"


def test_the_core_knows_no_method():
    # "bicubic" and its kin also name resizing kernels, so only the imports can be checked for those.
    names = {"ibp", "umgsr", "dscsrgan", "zssr", "fsrcnn", "espcn", "srresnet", "wsrgan", "onnx"}
    assert names <= installed().methods.keys()
    for path in (ROOT / "srbench").rglob("*.py"):
        assert not [module for module, _ in imports(path) if module.startswith("srbench_")], path
        assert not names.intersection(re.findall(r"[a-z]+", path.read_text("utf-8").lower())), path


@pytest.mark.parametrize(
    "words", [["--help"], ["list"], ["run", "--methods", "typo"], ["train", "--help"], ["upscale", "--help"]]
)
def test_listing_and_typos_import_nothing_heavy(words):
    command = [sys.executable, "-X", "importtime", "-m", "srbench", *words]
    imported = re.findall(r"\| +(\S+)$", subprocess.run(command, capture_output=True, text=True).stderr, re.M)
    assert "srbench.cli" in imported
    assert not {"torch", "pandas", "numpy"}.intersection(imported)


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
