import csv
import json
import math
import shutil
from pathlib import Path

import numpy as np
import pytest

import srbench
from helpers import ROOT, method, photo, save

STORED = ROOT / "tests/stored"


@pytest.fixture
def finished(photos):
    return srbench.run("bicubic", photos, out="run", speed=False).folder


def content(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_the_files_have_the_documented_columns(finished):
    assert sorted(content(finished)) == ["curves.csv", "images.csv", "run.json", "summary.csv", "timings.csv"]
    assert (finished / "images.csv").read_text().startswith("method,dataset,image,seed,psnr,ssim,mse\n")
    assert (
        (finished / "summary.csv")
        .read_text()
        .startswith(
            "method,dataset,scale,protocol,degradation,images,status,psnr,ssim,params,macs,latency_ms,"
            "images_per_s,mpix_per_s,peak_memory_mb,fit_s,device,origin,"
        )
    )
    assert json.loads((finished / "run.json").read_text())["format"] == 1


def test_a_format_1_run_opens_whole():
    results = srbench.load(STORED / "format-1")
    assert results.summary["status"].tolist() == ["ok", "ok"]
    assert results.summary["params"].tolist() == [0, 1_500_931]
    assert round(results.summary["psnr"][0], 2) == 27.49
    for table in ("summary", "images", "timings", "curves"):
        header, *rows = (STORED / "format-1" / f"{table}.csv").read_text().splitlines()
        assert getattr(results, table)[header.split(",")].shape == (len(rows), header.count(",") + 1)


def test_the_default_folder_is_new_each_time_and_ignored_by_git(photos):
    first, second = (srbench.run("bicubic", photos, speed=False).folder for _ in range(2))
    assert first != second
    assert first.parent == Path("results/local")
    assert (first.parent / ".gitignore").read_text() == "*\n"


def test_names_stay_text(tmp_path):
    names = ["=1+1", "'quoted", "-1", "@x", "NA", "nan", "0801", "1e3", "a,b", "é"]
    for name in names:
        save(tmp_path / "007" / f"{name}.png", photo("chelsea", 24, 24))
    results = srbench.run(["bicubic:label==SUM(A1)"], ["007"], speed=False)
    assert results.images["image"].tolist() == sorted(names)
    assert results.summary[["method", "dataset"]].iloc[0].tolist() == ["=SUM(A1)", "007"]
    with (results.folder / "images.csv").open(encoding="utf-8") as file:
        assert not [cell for row in csv.reader(file) for cell in row if cell.startswith(("=", "-", "@", "+"))]


def test_an_infinite_psnr_is_stored(tmp_path, cli):
    save(tmp_path / "flat/grey.png", np.full((32, 32, 3), 90, np.uint8))
    assert (
        " inf "
        in cli("run", "--methods", "bicubic", "--datasets", "flat", "--out", "run", "--no-speed").stdout
    )
    assert srbench.load("run").summary["psnr"][0] == math.inf


def test_the_same_run_may_be_repeated_in_its_folder(finished, photos):
    before = srbench.load(finished).images
    (finished / ".DS_Store").touch()
    assert srbench.run("bicubic", photos, out=finished, speed=False).images.equals(before)


def test_a_different_run_is_refused(finished, photos):
    before = content(finished)
    with pytest.raises(srbench.InputError, match=r"different run \(other methods\)"):
        srbench.run("nearest", photos, out=finished, speed=False)
    save(photos / "cup.png", photo("chelsea", 96, 96))
    with pytest.raises(srbench.InputError, match=r"different run \(other datasets\)"):
        srbench.run("bicubic", photos, out=finished, speed=False)
    assert content(finished) == before


@pytest.mark.parametrize("name", ["thesis.tex", "summary.csv", "run.json"])
def test_other_files_are_never_overwritten(tmp_path, photos, name):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / name).write_text("{}")
    with pytest.raises(srbench.InputError, match="Give --out a new"):
        srbench.run("bicubic", photos, out="mine")
    assert content(tmp_path / "mine") == {name: b"{}"}


def test_ctrl_c_while_writing_leaves_only_whole_files(photos, monkeypatch):
    def interrupt(self, rows):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(csv.DictWriter, "writerows", interrupt)
        srbench.run("bicubic", photos, out="run", speed=False)
    assert list(content(Path("run"))) == ["run.json"]
    with pytest.raises(srbench.InputError, match="did not finish"):
        srbench.load("run")
    assert srbench.run("bicubic", photos, out="run", speed=False).failed.empty


def test_interrupting_a_repeat_keeps_the_earlier_results(photos):
    def interrupt(lr):
        raise KeyboardInterrupt

    before = content(srbench.run([method("mine")], photos, out="run", speed=False).folder)
    with pytest.raises(KeyboardInterrupt):
        srbench.run([method("mine", interrupt)], photos, out="run", speed=False)
    assert content(Path("run")) == before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "change", "complaint"),
    [
        ("run.json", lambda text: text[:50], "damaged"),
        ("run.json", lambda text: text.replace('"format": 1', '"format": 2'), "newer srbench"),
        ("run.json", lambda text: '{"epochs": 3}', "not a run"),
        ("images.csv", lambda text: "".join(text.splitlines(True)[:-1]), "1 rows of 2"),
        ("summary.csv", lambda text: text.replace(",", ";"), "damaged"),
    ],
)
def test_a_damaged_run_says_what_is_wrong(finished, name, change, complaint):
    (finished / name).write_text(change((finished / name).read_text()))
    with pytest.raises(srbench.InputError, match=complaint):
        srbench.load(finished)
    shutil.rmtree(finished)
    with pytest.raises(srbench.InputError, match="not a run"):
        srbench.load(finished)
