import csv
import io
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import srbench
from helpers import (
    ROOT,
    add_timings,
    assert_refused,
    edit_manifest,
    method,
    photo,
    repeat_pixels,
    run_into,
    save,
    sharp,
)
from srbench.images.pixels import read_image
from srbench.report.tables.formatting import abbreviated

STORED = ROOT / "tests/stored" / "format-1"
NAMES = ["=1+1", "a_b&c", "<b>x</b>", "50%|#$x$", "[a]--{b}^~\\é", "*@team:smile:", "two\nlines\x1b[31m"]


def row_of(text, name):
    return next(re.split(r"\s{2,}", line) for line in text.splitlines() if line.startswith(f"{name} "))


@pytest.fixture
def run(photos):
    return run_into("run", "nearest,ibp,bicubic,bilinear", [photos, "sample"], limit=2)


@pytest.mark.slow
def test_methods_are_rows_best_first_and_data_sets_are_column_groups(run):
    header, _, *rows = (line.split(" | ") for line in srbench.leaderboard("run", "md").splitlines()[2:8])
    assert header[1:] == [
        *("photos PSNR", "photos SSIM", "sample (first 2) PSNR", "sample (first 2) SSIM"),
        *("Params", "MACs", "Origin", "Training data |"),
    ]
    psnr = run.summary.set_index(["method", "dataset"])["psnr"]
    assert [row[:2] for row in rows[:3]] == [
        ["| ibp", f"**{psnr['ibp', 'photos']:.2f}**"],
        ["| bicubic", f"<ins>{psnr['bicubic', 'photos']:.2f}</ins>"],
        ["| bilinear", f"{psnr['bilinear', 'photos']:.2f}"],
    ]


@pytest.mark.slow
def test_columns_and_order_are_options_and_the_origin_always_shows(run, cli):
    lines = cli("leaderboard", "run", "--columns", "mse,params", "--sort", "method").stdout.splitlines()
    assert re.split(r"\s{2,}", lines[1]) == [
        "Method",
        "photos MSE",
        "sample (first 2) MSE",
        "Params",
        "Origin",
    ]
    assert [line.split()[0] for line in lines[2:]] == ["bicubic", "bilinear", "ibp", "nearest"]
    assert cli("leaderboard", "run", "--sort", "mse@photos").stdout.splitlines()[2].startswith("ibp")
    for flag, value in (("--columns", "psrn"), ("--sort", "psnr@photo"), ("--against", "bicubik")):
        assert_refused(cli("leaderboard", "run", flag, value), "Did you mean")


@pytest.mark.slow
def test_csv_and_json_keep_the_summary_s_rows_and_columns(run, cli):
    assert srbench.leaderboard("run", "csv") == Path("run/summary.csv").read_text("utf-8")
    assert cli("leaderboard", "run", "--output", "new/board.json").stdout == ""
    rows = json.loads(Path("new/board.json").read_text("utf-8"))
    assert [list(row) for row in rows] == [list(run.summary)] * 8
    assert [row["psnr"] for row in rows] == run.summary["psnr"].tolist()
    assert_refused(cli("leaderboard", "run", "--output", "run/summary.csv"), "part of a run")


@pytest.mark.slow
def test_runs_merge_by_pixels_and_two_versions_of_one_name_stay_apart(photos, tmp_path):
    for name in ("cat", "cup"):
        save(tmp_path / f"copy/{name[::-1]}.bmp", read_image(photos / f"{name}.png"))
    run_into("old", "bicubic,nearest:label=ours", photos)
    run_into("new", "bicubic,ibp:label=ours", "copy")
    _, *rows, note = srbench.leaderboard(["old", "new"], columns="psnr").splitlines()
    assert note == "The rows ours (new) and ours (old) differ in their options and output on the probe image."
    assert [row.split("  ")[0] for row in rows] == ["Method", "ours (new)", "bicubic", "ours (old)"]
    assert len(pd.read_csv(io.StringIO(srbench.leaderboard(["old", "new"], "csv")))) == 4
    gaps = json.loads(srbench.leaderboard(["old", "new"], "json", against="ours (old)"))
    assert [row["psnr_difference_wins"] for row in gaps if row["run"] == "new"] == [2, 2]


def test_chosen_columns_keep_what_qualifies_a_row(photos):
    tiled = run_into("run", "bicubic", photos, tile=16, seeds=2)
    (row,) = json.loads(srbench.leaderboard(tiled, "json", columns="psnr"))
    assert (row["tile"], row["seeds"], "ssim" in row) == (16, 2, False)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"protocol": "rgb"}, "protocol rgb, not y"),
        ({"scale": 2}, "scale 2, not 4"),
        ({"degradation": "jpeg"}, "degradation bicubic+jpeg:quality=75, not bicubic"),
        ({}, "photos has other HR images"),
    ],
)
def test_rows_that_are_not_comparable_get_their_own_table_and_the_reason(photos, options, reason):
    run_into("a", "bicubic", photos)
    if not options:
        (photos / "cup.png").unlink()
    run_into("b", "ibp", photos, **options)
    first, second = srbench.leaderboard(["a", "b"]).split("\n\n")
    assert "ibp" not in first
    assert f"Not comparable with the first table: {reason}." in second


@pytest.mark.slow
def test_another_implementation_of_a_metric_is_not_comparable(photos):
    run_into("a", "bicubic", photos)
    run_into("b", "ibp", photos)
    edit_manifest("b", lambda manifest: manifest["metrics"]["ssim"].update(implementation="another"))
    assert "another implementation of ssim" in srbench.leaderboard(["a", "b"])


@pytest.mark.slow
def test_speeds_from_different_hardware_get_a_column_each(photos, cli):
    add_timings(run_into("a", "bicubic,ibp", photos).folder, [0.5, 0.5], [1, 1], "Slow")
    add_timings(run_into("b", "bicubic", photos).folder, [0.01, 0.01], [1, 1], "Fast")
    text = srbench.leaderboard(["a", "b"], columns="images_per_s")
    assert (row_of(text, "bicubic")[1:3], row_of(text, "ibp")[1:3]) == (["2.00", "100"], ["2.00", "-"])
    assert "Images/s (2): 320x180 input, batch 1, fp32, on Fast." in text
    assert_refused(cli("leaderboard", "a", "b", "--sort", "images_per_s"), "different hardware")


@pytest.mark.slow
@pytest.mark.usefixtures("standard_data")
def test_reported_figures_are_marked_and_never_ranked():
    run_into("run", "bicubic,nearest", "set5")
    assert r"\textbf{28.43} & \textit{28.42}" in srbench.leaderboard("run", "latex", reported=True)
    assert "28.42" not in srbench.leaderboard("run")
    run_into("noisy", "bicubic", "set5", degradation="noise")
    assert "28.42" not in srbench.leaderboard("noisy", reported=True)


def test_the_spread_over_seeds_stands_beside_the_mean(photos):
    jittery = method("jittery", lambda lr: sharp(lr) + 0.05 * torch.rand((), device=lr.device))
    images = run_into("run", [jittery, "bicubic"], photos, seeds=3).images
    by_seed = images[images["method"] == "jittery"].groupby("seed")["psnr"].mean()
    text = srbench.leaderboard("run")
    assert row_of(text, "jittery")[1] == f"{by_seed.mean():.2f} ±{by_seed.std():.2f}"
    assert "±" not in row_of(text, "bicubic")[1]


@pytest.fixture
def odd_run(tmp_path):
    """Awkward names, an infinite PSNR and a failed row."""
    save(tmp_path / "a_&<set>/flat.png", np.full((32, 32, 3), 77, np.uint8))
    broken = method("broken", lambda lr: 1 / 0)
    return run_into("run", [*(srbench.wrap(sharp, name) for name in NAMES), broken], "a_&<set>")


def test_names_stay_text_and_infinity_fits_in_every_format(odd_run):
    def fail(constant):
        raise AssertionError(constant)

    rows = json.loads(srbench.leaderboard("run", "json", against="a_b&c"), parse_constant=fail)
    assert [(row["method"], row["psnr"]) for row in rows] == [
        *((n, "Infinity") for n in NAMES),
        ("broken", None),
    ]
    assert next(csv.DictReader(io.StringIO(srbench.leaderboard("run", "csv"))))["method"] == "'=1+1"
    text = srbench.leaderboard("run")
    assert all(f"\n{name} " in text for name in NAMES[:-1])
    assert r"two\nlines\x1b[31m" in text
    assert row_of(text, "broken")[1] == "failed"
    markdown = srbench.leaderboard("run", "md")
    for expected in (r"a\_b&amp;c", "&lt;b&gt;x", r"50%\|\#\$x\$", r"\*\@team\:smile:", "| **inf** |"):
        assert expected in markdown


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_the_latex_compiles(odd_run, packages):
    table = srbench.leaderboard(["run", STORED], "latex", against="a_b&c", reported=True)
    assert r"a\_b\&c" in table
    Path("paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}"
        f"\n{table}"
        r"\end{document}",
        "utf-8",
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper"], capture_output=True, input=b""
    )
    assert done.returncode == 0, done.stdout[-1500:]


@pytest.mark.slow
def test_a_wide_table_is_split_to_fit_80_columns(photos, tmp_path, monkeypatch):
    for index in range(5):
        save(tmp_path / f"dataset{index}/a.png", photo("coffee", 32, 32, top=index))
    run = run_into("run", "bicubic,srcnn:backproject=2", [f"dataset{index}" for index in range(5)])
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "80")
    text = re.sub(r"\x1b\[[\d;]*m", "", srbench.leaderboard("run", for_terminal=True))
    assert max(map(len, text.splitlines())) <= 80
    assert text.count("\nsrcnn:backproject=2 ") > 1
    assert all(f"{value:.4f}" in text for value in run.summary["ssim"])


@pytest.mark.parametrize(
    ("count", "text"),
    [(0, "0"), (999, "999"), (12_809, "12.8k"), (999_600, "1.00M"), (62_300_000_000, "62.3G")],
)
def test_counts_are_abbreviated(count, text):
    assert abbreviated(count) == text


@pytest.mark.slow
@pytest.mark.parametrize("words", [["leaderboard"], ["compare", STORED], ["report"]])
def test_reading_runs_imports_no_torch_and_a_format_1_run_serves(words):
    command = [sys.executable, "-X", "importtime", "-m", "srbench", *words, STORED]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0
    assert "torch" not in re.findall(r"\| +(\S+)$", done.stderr, re.M)


@pytest.mark.slow
def test_a_speed_that_differs_between_merged_runs_is_noted(photos):
    for name, seconds in (("a", 0.1), ("b", 0.2)):
        add_timings(run_into(name, "bicubic", photos).folder, [seconds] * 2, [1, 1])
    assert "took 100 ms in a, 200 ms in b" in srbench.leaderboard(["a", "b"])


@pytest.mark.slow
def test_the_first_run_s_speed_is_shown_even_if_a_later_run_repeats_its_data_set(photos):
    save(Path("more/rocket.png"), photo("rocket", 48, 48))
    for name, dataset, seconds in (("a", photos, 0.1), ("b", "more", 0.2), ("c", photos, 0.4)):
        add_timings(run_into(name, "bicubic", dataset).folder, [seconds] * 2, [1, 1])
    assert row_of(srbench.leaderboard(["a", "b", "c"], columns="latency_ms"), "bicubic")[1] == "100"


def named_rows(*runs):
    rows = srbench.leaderboard(runs, columns="mse", sort="method").splitlines()[2:]
    return {
        row[0]: [cell != "-" for cell in row[1:-1]]
        for row in (re.split(r"\s{2,}", r) for r in rows)
        if row[1:]
    }


@pytest.mark.slow
def test_a_score_never_lands_on_another_version_s_row(photos, tmp_path):
    save(tmp_path / "more/rocket.png", photo("rocket", 48, 48))
    run_into("old", "bicubic", photos, seeds=2)
    run_into("new", "bicubic", [photos, "more"])
    run_into("part", "bicubic", "more")
    assert named_rows("old", "new", "part") == {"bicubic (new)": [True, True], "bicubic (old)": [True, False]}


@pytest.mark.slow
def test_a_function_is_identified_by_its_output_also_on_other_data_sets(photos, tmp_path):
    save(tmp_path / "more/rocket.png", photo("rocket", 48, 48))
    for out, function, dataset in (("a", sharp, photos), ("b", repeat_pixels, "more"), ("c", sharp, "more")):
        run_into(out, srbench.wrap(function, "ours"), dataset)
    assert named_rows("a", "b", "c") == {"ours (a)": [True, True], "ours (b)": [False, True]}


@pytest.mark.slow
def test_without_identities_a_function_is_one_row_only_where_shared_scores_agree(photos, tmp_path):
    save(tmp_path / "more/rocket.png", photo("rocket", 48, 48))
    for out, function, datasets, metrics in (
        ("a", sharp, [photos], "psnr"),
        ("b", repeat_pixels, ["more"], "psnr"),
        ("c", repeat_pixels, [photos], "ssim"),
        ("d", sharp, [photos, "more"], "ssim"),
        ("more only", sharp, ["more"], "psnr"),
    ):
        run_into(out, srbench.wrap(function, "ours"), datasets, metrics=metrics)
        edit_manifest(out, lambda manifest: manifest["methods"]["ours"].pop("identity"))
    assert list(named_rows("a", "b")) == ["ours (a)", "ours (b)"]
    assert list(named_rows("a", "c")) == ["ours (a)", "ours (c)"]
    assert list(named_rows("a", "more only")) == ["ours (a)", "ours (more only)"]
    assert named_rows("a", "more only", "d") == {"ours": [True, True]}


@pytest.mark.slow
def test_a_folder_of_saved_images_is_one_row_only_when_a_run_links_its_data_sets(photos, tmp_path):
    save(tmp_path / "more/rocket.png", photo("rocket", 48, 48))
    for out, name, dataset in (("e", "nearest", photos), ("f", "bicubic", "more")):
        saved = run_into(name, name, dataset, save_images=True).folder / "images" / name
        shutil.copytree(saved, "o", dirs_exist_ok=True)
        run_into(out, "outputs:path=o:label=ours", dataset)
    assert list(named_rows("e", "f")) == ["ours (e)", "ours (f)"]
    run_into("both", "outputs:path=o:label=ours", [photos, "more"])
    assert named_rows("e", "f", "both") == {"ours": [True, True]}
