import re
import subprocess
import sys
import tomllib
from dataclasses import fields
from pathlib import Path

import pytest
import torch
import yaml
from safetensors.torch import save_file

import srbench
from srbench import hookspecs
from srbench.cli import main
from srbench.metrics.protocols import PROTOCOLS
from srbench.registry import installed
from srbench.results.tables import COLUMNS
from srbench.results.thresholds import read_thresholds
from srbench.specs import Common

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").glob("*.md")]
COMMAND_PAGES = dict.fromkeys(["run", "list", "upscale"], "commands.md") | {
    "leaderboard": "reports.md",
    "report": "reports.md",
    "compare": "ci.md",
    "explain": "scoring.md",
    "fetch": "datasets.md",
    "train": "training.md",
    "cache": "scaling.md",
}


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def examples(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.S)


def unmentioned(names, text):
    return [name for name in names if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text)]


def with_options(offers):
    return [name for offer in offers for name in (offer.name, *(each.name for each in fields(offer.options)))]


@pytest.mark.parametrize("command", main.commands)
def test_every_command_and_flag_is_documented(command):
    flags = [
        flag for option in main.commands[command].params for flag in option.opts if flag.startswith("--")
    ]
    assert unmentioned([f"srbench {command}", *flags], page(COMMAND_PAGES[command]) + "--debug") == []


def test_everything_on_offer_is_documented():
    registry = installed()
    for names, pages in (
        ([name for name in vars(hookspecs) if name.startswith("srbench_")], "plugins.md"),
        (
            with_options(registry.methods.values()) + [f.name for f in fields(Common)],
            "methods.md your-model.md",
        ),
        (with_options(registry.degradations.values()), "degradations.md"),
        (registry.datasets, "datasets.md"),
        ([*registry.metrics, *PROTOCOLS], "scoring.md"),
        ([name for table in COLUMNS.values() for name in table], "run-folder.md"),
    ):
        assert unmentioned(names, "".join(map(page, pages.split()))) == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_python_examples_run(capsys):
    for name in ("commands.md", "your-model.md", "plugins.md"):
        for example in examples(page(name), "python"):
            exec(example, {})
    assert re.search(r"bicubic +28\.7.*'psnr': 3\d.*on luma +sample +ok", capsys.readouterr().out, re.S)


def test_the_thresholds_example_is_read():
    (example,) = examples(page("ci.md"), "toml")
    Path("pyproject.toml").write_text(example)
    assert read_thresholds({}).tolerance == tomllib.loads(example)["tool"]["srbench"]["tolerance"]


def test_the_workflow_s_commands_catch_a_broken_model(cli, monkeypatch):
    workflow = yaml.safe_load(page("examples/srbench.yml"))
    for name, value in (workflow["env"] | {"GITHUB_STEP_SUMMARY": "summary"}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    source = (
        "from torch import nn\nbuild = nn.Sequential(nn.Upsample(scale_factor=4, mode='bicubic'), nn.PReLU())"
    )
    Path("model.py").write_text(source)
    save_file({"1.weight": torch.ones(1)}, "model.safetensors")
    srbench.run(workflow["env"]["METHODS"], out=workflow["env"]["BASELINE"], speed=False)
    Path("model.py").write_text(source.replace("bicubic", "nearest"))
    commands = [
        step["run"] for step in workflow["jobs"]["gate"]["steps"] if step.get("run", "").startswith("srbench")
    ]
    assert [subprocess.run(command, shell=True, capture_output=True).returncode for command in commands] == [
        0,
        1,
        0,
    ]
    assert Path("summary").read_text("utf-8").startswith("### Failed")


def test_ci_runs_the_readme_s_test_command():
    (command,) = (line for line in PAGES[0].read_text("utf-8").splitlines() if line.endswith("pytest"))
    assert command in (ROOT / ".ci/run").read_text("utf-8")
