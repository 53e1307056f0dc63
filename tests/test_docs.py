import re
from dataclasses import fields
from pathlib import Path

import pytest

import srbench
from srbench import hookspecs
from srbench.cli import main
from srbench.registry import installed
from srbench.results.tables import COLUMNS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def unmentioned(names, text):
    return [name for name in names if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text)]


@pytest.mark.parametrize(
    ("command", "name"), [("run", "commands.md"), ("list", "commands.md"), ("train", "training.md")]
)
def test_every_command_and_flag_is_documented(command, name):
    flags = [
        flag for option in main.commands[command].params for flag in option.opts if flag.startswith("--")
    ]
    assert unmentioned([f"srbench {command}", *flags], page(name) + "--debug") == []
    assert set(main.commands) == {"run", "list", "train"}


def test_every_hook_method_option_and_column_is_documented():
    assert (
        unmentioned([name for name in vars(hookspecs) if name.startswith("srbench_")], page("plugins.md"))
        == []
    )
    for method in installed().methods.values():
        assert unmentioned([method.name, *(f.name for f in fields(method.options))], page("methods.md")) == []
    assert unmentioned([name for table in COLUMNS.values() for name in table], page("run-folder.md")) == []


def test_links_lead_somewhere():
    for path in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", path.read_text("utf-8")):
            assert (path.parent / target).exists(), f"{path.name} links to {target}"


def test_the_plugin_example_runs():
    example = {}
    exec(re.search(r"```python\n(.*?)```", page("plugins.md"), re.S)[1], example)
    summary = srbench.run(["bicubic", *example["srbench_methods"]()], speed=False).summary
    assert summary["psnr"][1] > summary["psnr"][0]


def test_the_python_examples_run(capsys):
    for example in re.findall(r"```python\n(.*?)```", page("commands.md"), re.S):
        exec(example, {})
    assert re.search(r"bicubic +28\.7.*'psnr': 3\d", capsys.readouterr().out, re.S)


def test_ci_runs_the_readme_s_test_command():
    (command,) = (line for line in PAGES[0].read_text("utf-8").splitlines() if line.endswith("pytest"))
    assert command in (ROOT / ".ci/run").read_text("utf-8")
