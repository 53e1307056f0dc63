import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from itertools import pairwise
from pathlib import Path

import pytest
import torch
import yaml
from safetensors.torch import save_file
from spandrel.architectures.Compact import Compact

import srbench
from helpers import ROOT, page, photo, save
from srbench.gate.thresholds import read_thresholds

MODEL = """
from spandrel.architectures.Compact import Compact

def build():
    return Compact(num_feat=8, num_conv=2, upscale=4)
"""
# These need a second package or a cluster. test_registry.py and test_cluster.py set those up.
RUN_ELSEWHERE = {"plugins.md", "scaling.md"}


def examples(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.S)


def shell_lines(name):
    return "".join(examples(page(name), "sh")).splitlines()


@pytest.fixture
def users_files(monkeypatch):
    """All that the examples name, in miniature: a small photo for each data set, and fits of two steps."""
    for folder in ("my/photos", "my/hr-images", "scans"):
        save(Path(folder, "cup.png"), photo("coffee", 96, 96))
    files = {"cat": save(Path("my/hr-images/cat.png"), photo("chelsea", 96, 96))}
    save(Path("holiday.jpg"), photo("rocket", 24, 32))
    Path("model.py").write_text(MODEL)
    network = Compact(num_feat=8, num_conv=2, upscale=4)
    for parameter in network.body[-1].parameters():
        parameter.data.zero_()
    for name in ("ours", "old", "new"):
        torch.save(network.state_dict(), f"{name}.pth")
    for locate in ("locate_standard", "locate_numbered"):
        monkeypatch.setattr(f"srbench.datasets.sources.{locate}", lambda name, scale: files)
    monkeypatch.setattr("srbench_common.FitRecipe.steps_for", lambda *_: 2)
    monkeypatch.setattr("srbench.training.settings.StageSettings.progress", lambda _, steps, seconds: steps)
    sizes = dict.fromkeys(["OUTPUT_SIZE", "ONE_THREAD_OUTPUT_SIZE"], (24, 24))
    counts = dict.fromkeys(["MIN_SAMPLES", "MAX_SAMPLES", "ONE_THREAD_SAMPLES"], 2)
    for name, value in (sizes | counts).items():
        monkeypatch.setattr(f"srbench.cost.speed.{name}", value)
    Path("pyproject.toml").write_text("[tool.srbench]\nspeed = false")  # no test depends on a clock


PAGES_WITH_COMMANDS = [
    name
    for name in ("../README.md", *sorted(path.name for path in (ROOT / "docs").glob("*.md")))
    if name not in RUN_ELSEWHERE and any(line.startswith("srbench ") for line in shell_lines(name))
]


@pytest.mark.usefixtures("users_files")
@pytest.mark.parametrize("name", PAGES_WITH_COMMANDS)
@pytest.mark.slow
def test_the_commands_run(cli, monkeypatch, name):
    if name == "reports.md":  # it reads the published run, and the one that your-model.md makes
        shutil.copytree(ROOT / "results/feed-forward", "results/feed-forward")
        srbench.run("checkpoint:path=ours.pth", "set5", out="results/ours", speed=False)
    for line in " && ".join(shell_lines(name)).split(" && "):
        if assignment := re.fullmatch(r"(\w+)=(\S+)", line):
            monkeypatch.setenv(*assignment.groups())
        elif command := re.search(r"(?:^|/)srbench (.*)", line):
            words = shlex.split(os.path.expandvars(command[1]))
            result = cli(*words)
            assert result.exit_code == 0, f"{line}\n{result.output}"
            for flag, written in pairwise(words):
                assert flag not in ("--out", "--output", "--figures", "--lr") or Path(written).exists()


@pytest.mark.slow
def test_the_python_examples_run(capsys):
    for name in ("commands.md", "your-model.md", "plugins.md", "python.md"):
        for example in examples(page(name), "python"):
            exec(example, {})
    assert re.search(r"bicubic +28\.7.*'psnr': 3\d.*on luma +sample +ok", capsys.readouterr().out, re.S)


def test_the_thresholds_example_is_read():
    (example,) = examples(page("ci.md"), "toml")
    Path("pyproject.toml").write_text(example)
    assert read_thresholds({}).tolerance == tomllib.loads(example)["tool"]["srbench"]["tolerance"]


@pytest.mark.slow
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
    (command,) = (line for line in page("../README.md").splitlines() if line.endswith("pytest"))
    assert command in (ROOT / ".ci/run").read_text("utf-8")
