import json
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

import srbench
from helpers import Function, assert_refused, method, sharp
from srbench import progress
from srbench.registry import installed


def test_run_prints_one_table_on_stdout_and_the_rest_on_stderr(cli, photos):
    result = cli(
        "run", "--methods", "bicubic,nearest:label=[red]<b>:smile:", "--datasets", photos, "--out", "run"
    )
    assert result.exit_code == 0
    title, header, _, first, second, note = result.stdout.splitlines()
    row = srbench.load("run").summary.iloc[0]
    assert title == "x4, protocol y, bicubic LR"
    assert header.split() == ["Data", "set", "Method", "PSNR", "SSIM", "Params", "Images/s", "Origin"]
    assert first.split()[:5] == ["photos", "bicubic", f"{row['psnr']:.2f}", f"{row['ssim']:.4f}", "0"]
    assert "[red]<b>:smile:" in second
    assert row["device"] in note
    assert "Saved in run" in result.stderr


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


def test_a_failed_cell_exits_1_with_a_traceback_only_under_debug(cli, photos, monkeypatch):
    monkeypatch.setitem(installed().methods, "bad", method("bad", lambda lr: 1 / 0))
    monkeypatch.setitem(installed().providers, ("methods", "bad"), "a test")
    monkeypatch.setitem(installed().modules, "a test", "helpers")
    words = ["run", "--methods", "bad,bicubic", "--datasets", photos, "--no-speed"]
    result = cli(*words)
    assert result.exit_code == 1
    assert "bad failed on photos/cat: ZeroDivisionError" in result.stderr
    assert "Traceback" not in result.stderr
    assert ["failed" in line for line in result.stdout.splitlines()[3:]] == [True, False]
    assert "Traceback" in cli(*words, "--debug").stderr


def test_list_shows_methods_with_their_options(cli):
    everything = cli("list").stdout
    assert all(
        word in everything for word in ("umgsr", "recipe=quick|paper [quick]", "set14", "lpips", "Luma")
    )
    assert "umgsr" not in cli("list", "datasets").stdout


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
