import json
import re
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

import srbench
from helpers import ROOT, Function, assert_refused, method, sharp
from srbench import progress
from srbench.registry import Plugin, installed
from srbench.report.tables.formatting import three_digits
from srbench.report.tables.scores import FIT_NOTE
from srbench.report.tables.summary import summary_tables


def offer(monkeypatch, catalogue, item):
    """Adds an item to a catalogue of the registry, as a plugin would."""
    monkeypatch.setattr(catalogue, "offers", [*catalogue.offers, (item, Plugin("a test plugin", "helpers"))])


@pytest.mark.slow
def test_run_prints_one_table_on_stdout_and_the_rest_on_stderr(cli, photos):
    result = cli(
        "run", "--methods", "nearest:label=[red]<b>:smile:,bicubic", "--datasets", photos, "--out", "run"
    )
    assert result.exit_code == 0
    title, header, first, second, note = result.stdout.splitlines()
    row = srbench.load("run").summary.iloc[1]
    assert title == "x4, protocol y, bicubic LR"
    assert re.split(r"\s{2,}", header) == [
        "Method",
        "photos PSNR",
        "photos SSIM",
        "Params",
        "Images/s",
        "Origin",
    ]
    assert first.split()[:4] == ["bicubic", f"{row['psnr']:.2f}", f"{row['ssim']:.4f}", "0"]
    assert "[red]<b>:smile:" in second
    assert row["device"] in note
    assert "Saved in run" in result.stderr


@pytest.mark.slow
def test_the_summary_is_the_run_s_leaderboard_in_a_terminal_too(cli, photos, monkeypatch):
    for name, value in {"TTY_COMPATIBLE": "1", "TERM": "xterm", "COLUMNS": "80"}.items():
        monkeypatch.setenv(name, value)
    words = ["--methods", "nearest,bilinear,bicubic", "--datasets", photos, "--no-speed", "--out", "run"]
    printed = cli("run", *words).stdout
    assert printed == cli("leaderboard", "run", "--columns", "psnr,ssim,params").stdout
    best = srbench.load("run").summary["psnr"].max()
    assert f"\x1b[1m{best:.2f}\x1b[0m" in printed


@pytest.mark.slow
def test_the_summary_has_exact_sizes_and_says_how_the_run_was_set_up(cli, photos):
    shutil.copytree(photos, "copy")
    words = ["--datasets", f"{photos},copy", "--tile", 16, "--seeds", 2, "--no-speed"]
    title, _, row, *notes = cli("run", "--methods", "fsrcnn", *words).stdout.splitlines()
    assert title == "x4, protocol y, bicubic LR, tiles of 16 px, mean of 2 seeds"
    assert row.split()[3] == "12,809"
    assert notes == [
        "copy has the same images as photos, and shares its columns.",
        "fsrcnn ran in tiles of 16 px.",
    ]


def test_the_summary_gives_a_fit_s_speed_on_each_data_set():
    results = srbench.load(ROOT / "results/zero-shot")
    results.summary["fit_device"] = "another processor"
    (table,) = summary_tables(results)
    rows = results.summary[results.summary["method"] == "zssr"]
    speeds = [f"{three_digits(row.images_per_s)} on {row.dataset}" for row in rows.itertuples()]
    assert f"Images/s of zssr by data set: {', '.join(speeds)}." in table.notes
    assert FIT_NOTE in table.notes
    device = rows["device"].iloc[0]
    assert f"Some fits were timed on another processor, and the rest ran on {device}." in table.notes


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["--methods", "umgsrr"], "Did you mean 'umgsr'?"),
        (["--methods", "umgsr:stepz=1"], "Did you mean 'steps'?"),
        (["--methods", "bicubic,bicubic"], "named twice"),
        (["--methods", ""], "No method"),
        (["--methods", "umgsr", "--scale", 8], "one of: 2, 3, 4."),
        (["--methods", "dscsrgan", "--scale", 2], "srbench train dscsrgan --scale 2"),
        (["--methods", "dscsrgan:kernel=1"], "srbench train dscsrgan:kernel=1"),
        (["--methods", "dscsrgan:weights=gone.safetensors"], "no weights file"),
        (["--datasets", "Set5"], "Did you mean 'set5'?"),
        (["--datasets", "./gone"], "no folder at gone"),
        (["--datasets", "~nobody-at-all/a"], "no folder at ~nobody-at-all"),
        (["--methods", "bicubic", "--out", Path(__file__, "run")], "Give --out another folder"),
        (["--metrics", "pnsr"], "Did you mean 'psnr'?"),
        (["--protocol", "lab"], "Choose from: edsr-div2k"),
        (["--device", "cuda:99"], "Give --device one of: cpu"),
        (["--device", "tpu"], "Unknown device"),
        (["--scale", 5], "one of: 2, 3, 4, 8"),
        (["--limit", 0], "at least 1"),
        (["--seeds", 0], "at least 1"),
        (["--metods", "bicubic"], "--methods"),
    ],
)
def test_bad_input_is_one_line_and_starts_no_work(cli, words, expected):
    assert_refused(cli("run", *words), expected)
    assert not Path("results").exists()


@pytest.mark.slow
def test_a_failed_row_exits_1_with_a_traceback_only_under_debug(cli, photos, monkeypatch):
    offer(monkeypatch, installed().methods, method("bad", lambda lr: 1 / 0))
    words = ["run", "--methods", "bad,bicubic", "--datasets", photos, "--no-speed"]
    result = cli(*words)
    assert result.exit_code == 1
    assert "bad failed on photos/cat: ZeroDivisionError" in result.stderr
    assert "Traceback" not in result.stderr
    _, _, first, second, note = result.stdout.splitlines()
    assert "failed" not in first
    assert second.split()[:2] == ["bad", "failed"]
    assert note.startswith("bad failed at photos/cat: ZeroDivisionError")
    assert "Traceback" in cli(*words, "--debug").stderr


def test_list_shows_methods_with_their_options(cli):
    everything = cli("list").stdout
    assert all(
        word in everything for word in ("umgsr", "recipe=quick|paper [quick]", "set14", "lpips", "Luma")
    )
    assert "umgsr" not in cli("list", "datasets").stdout


def test_list_shows_a_metric_s_options_and_a_direction_that_depends_on_them(cli):
    text = cli("list", "metrics").stdout
    assert re.search(r"^pyiqa +by option .*\n +name=TEXT", text, re.M)
    assert re.search(r"^lpips +lower ", text, re.M)


@pytest.mark.parametrize("kind", ["methods", "datasets", "metrics", "degradations"])
def test_list_shows_both_offers_of_one_name(cli, monkeypatch, kind):
    catalogue = getattr(installed(), kind)
    taken = catalogue.everything()[0]
    offer(monkeypatch, catalogue, replace(taken, summary="A namesake"))
    text = cli("list", kind).stdout
    assert len(re.findall(rf"^{taken.name} ", text, re.M)) == 2
    assert all(words in text for words in (taken.summary, "A namesake", "From a test plugin."))


def test_a_log_gets_an_early_estimate_and_then_few_lines(monkeypatch, caplog):
    now = [0.0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    with caplog.at_level("INFO", "srbench"), progress.track("fit") as show:
        for second in range(1, 100):
            now[0] = second
            show(second / 7205, "baby")
    assert caplog.messages == [
        "fit: 0%, about 2.0 h left, baby",
        "fit: 1%, about 2.0 h left, baby",
        "fit: took 2 min",
    ]


def test_a_slow_pass_before_the_first_fit_does_not_stretch_the_estimate(photos, monkeypatch, caplog):
    now = [0.0]
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: now[0]))

    def slow(lr):
        now[0] += 60
        return sharp(lr)

    def fit(lr, report):
        for step in range(1, 101):
            now[0] += 1
            report(step, {})
        return Function(sharp)

    fitted = method("fitted", zero_shot=srbench.ZeroShot(fit=fit, steps=lambda height, width: 100))
    with caplog.at_level("INFO", "srbench"):
        srbench.run([slow, fitted], photos, speed=False)
    assert "about 3 min left, fitted on cat" in next(line for line in caplog.messages if "left" in line)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_leaves_no_half_written_file(photos):
    words = ["run", "--methods", "umgsr:loss=mse:steps=100000", "--datasets", photos, "--out", "run"]
    with subprocess.Popen(
        [sys.executable, "-m", "srbench", *words],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell job ignores it
    ) as process:
        estimate = process.stderr.readline()
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        rest = process.stderr.read()
    assert " left, umgsr:loss=mse:steps=100000 on cat" in estimate
    assert (process.returncode, rest.strip()) == (130, "Interrupted.")
    assert [path.name for path in Path("run").iterdir()] == ["run.json"]
    assert json.loads(Path("run/run.json").read_text())["finished"] is None
