"""The docs' figures, the published runs and the scripts that made them must agree."""

import os
import re
import subprocess
from pathlib import Path

import pytest

import srbench
from helpers import ROOT, page
from srbench.cli import main
from srbench.registry import installed
from srbench.specs import parse_spec, split_names

RESULTS = ROOT / "results"
LEADERBOARD_RUNS = [RESULTS / "feed-forward", RESULTS / "zero-shot"]
SCRIPTS = ["leaderboard.sh", *sorted(path.name for path in (ROOT / "experiments").glob("*-*.sh"))]
# It notes each command, and leaves the files that a script goes on to copy.
RECORDER = """#!/bin/bash
(IFS=$'\\t'; echo "$*") >> commands.txt
while (($# > 1)); do
    if [[ $1 == --out || $1 == --figures ]]; then
        mkdir -p "$2" && touch "$2"/{card.json,curves.csv,x-spectra.png,set14-throughput.png}
    fi
    shift
done
"""


def table_rows(text):
    return re.findall(r"^\| `([^`]+)` \|(.*)", text, re.M)


def shown(runs, method):
    """Every score that the runs have for a method, as a table would give it."""
    return {
        f"{value:.{metric['decimals']}f}"
        for run in runs
        for name, metric in run.manifest["metrics"].items()
        for value in run.summary.loc[run.summary["method"] == method, name]
    }


def test_the_leaderboard_is_that_of_its_runs_and_has_every_built_in_method():
    assert srbench.leaderboard(LEADERBOARD_RUNS, "csv") == (RESULTS / "leaderboard.csv").read_text("utf-8")
    measured = {name for run in LEADERBOARD_RUNS for name in srbench.load(run).manifest["methods"]}
    assert installed().methods.keys() - measured == {"checkpoint", "python", "onnx", "outputs"}


@pytest.mark.parametrize("name", ["../README.md", "leaderboard.md"])
def test_the_leaderboard_s_scores_are_quoted_rightly(name):
    runs = list(map(srbench.load, LEADERBOARD_RUNS))
    rows = [
        (method, re.findall(r"([\d.]+) / ([\d.]+) / ([\d.]+)", cells))
        for method, cells in table_rows(page(name))
    ]
    assert sum(bool(scores) for _, scores in rows) > 5
    for method, scores in rows:
        assert {score for each in scores for score in each} <= shown(runs, method), method


def test_the_claims_quote_their_runs():
    checked = 0
    for section in page("claims.md").split("\n#"):
        runs = [srbench.load(RESULTS / path) for path in re.findall(r"results/(claims/\w+-\w+)\)", section)]
        for method, cells in table_rows(section):
            for run in (run for run in runs if not run.manifest["settings"]["speed"]):
                scores = run.summary.loc[run.summary["method"] == method, "psnr"]
                assert len(scores), method
                assert {f"{psnr:.2f}" for psnr in scores} <= set(re.findall(r"[\d.]+", cells)), method
                checked += 1
    assert checked > 50


@pytest.mark.parametrize("script", SCRIPTS)
def test_each_script_asks_for_the_run_that_is_published(script):
    Path("srbench").write_text(RECORDER)
    Path("srbench").chmod(0o755)
    for number in range(801, 1001):
        Path(f"{number:04}.png").touch()
    variables = {"PATH": f"{Path.cwd()}:{os.environ['PATH']}", "OUT": "out", "TRAIN": ".", "DIV2K": "."}
    subprocess.run([ROOT / "experiments" / script], env=variables, check=True)
    commands = [line.split("\t") for line in Path("commands.txt").read_text().splitlines()]
    flags = [(name, main.commands[name].make_context(name, words).params) for name, *words in commands]
    runs = [given for name, given in flags if name == "run"]
    assert runs
    for given in runs:
        manifest = srbench.load(RESULTS / Path(given["out"]).relative_to("out")).manifest
        names = [parse_spec(text, installed().methods).name for text in split_names(*given["methods"])]
        assert names == list(manifest["methods"])
        settings = manifest["settings"]
        assert split_names(*given["metrics"]) == settings["metrics"]
        assert (given["limit"], given["seeds"]) == (settings["limit"], len(settings["seeds"]))
