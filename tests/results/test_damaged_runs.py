import shutil

import pandas as pd
import pytest

import srbench
from helpers import (
    ROOT,
    assert_refused,
    edit_manifest,
    photo,
    run_into,
    save,
)

STORED = ROOT / "tests/stored" / "format-1"


@pytest.fixture
def numbered_run(tmp_path):
    save(tmp_path / "café/0801.png", photo("chelsea", 48, 48))
    save(tmp_path / "café/0802.png", photo("coffee", 48, 48))
    return run_into("run", "bicubic,srcnn", "café")


def resave(name, change=lambda frame: frame, **options):
    change(pd.read_csv(f"run/{name}.csv", dtype={"image": str})).to_csv(
        f"run/{name}.csv", index=False, **options
    )


@pytest.mark.slow
def test_a_harmless_save_by_a_spreadsheet_is_read_correctly(numbered_run):
    before = srbench.leaderboard("run", against="bicubic")
    for name in ("summary", "images"):
        resave(
            name,
            lambda frame: frame.iloc[::-1, ::-1].assign(note="x"),
            encoding="utf-8-sig",
            float_format="%.10g",
        )
    assert srbench.leaderboard("run", against="bicubic") == before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("table", "change", "options", "cause"),
    [
        ("summary", lambda f: f, {"sep": ";", "decimal": ","}, "semicolons"),
        ("summary", lambda f: f, {"encoding": "cp1252"}, "not UTF-8"),
        ("summary", lambda f: f.round(2), {}, "may have rounded"),
        ("summary", lambda f: f.assign(macs="5.27E+10"), {}, "rounded macs"),
        ("summary", lambda f: f.drop(columns="origin"), {}, "no column origin"),
        ("images", lambda f: f.astype({"image": int}), {}, "no image '801'"),
        ("images", lambda f: f.iloc[[0, 0, 2, 3]], {}, "a row twice"),
    ],
)
def test_a_harmful_save_is_refused_with_the_cause(numbered_run, cli, table, change, options, cause):
    resave(table, change, **options)
    assert_refused(cli("leaderboard", "run"), f"{table}.csv", cause)


@pytest.mark.parametrize("command", [["leaderboard"], ["report"], ["compare", STORED]])
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda manifest: manifest.clear(), "not a run"),
        (lambda manifest: manifest.update(finished=None), "did not finish"),
        (lambda manifest: manifest.update(format=2), "newer srbench"),
        (lambda manifest: manifest.pop("datasets"), "damaged"),
        (lambda manifest: manifest.pop("rows"), "damaged"),
        (lambda manifest: manifest["settings"].update(scale="four"), "$.settings.scale"),
    ],
)
def test_each_command_says_what_is_wrong_with_a_run(cli, command, change, cause):
    shutil.copytree(STORED, "run")
    edit_manifest("run", change)
    assert_refused(cli(*command, "run"), cause)
