import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from torch import nn

import srbench
from helpers import add_timings, assert_refused, edit_manifest, method, photo, run_into, save, sharp


def ours(function=sharp):
    return [method("ours", function)]


def failures(**thresholds):
    return [check.name for check in srbench.compare("base", "new", **thresholds).failures]


@pytest.fixture
def base(photos):
    return run_into("base", ours(), photos)


@pytest.mark.slow
def test_an_unchanged_or_better_run_passes(base, photos, cli):
    run_into("new", [*ours(), "nearest"], photos)
    run_into("better", "ibp:label=ours", photos)
    for name in ("new", "better"):
        result = cli("compare", "base", name)
        assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, "Passed: no regression in 5 checks")


def test_a_drop_of_five_hundredths_of_a_decibel_fails(base, photos, cli):
    new = run_into("new", ours(lambda lr: sharp(lr) + 0.0042), photos)
    assert base.summary["psnr"][0] - new.summary["psnr"][0] == pytest.approx(0.05, abs=0.015)
    assert "psnr" in failures()
    assert cli("compare", "base", "new").exit_code == 1
    assert cli("compare", "base", "new", "--tolerance", "0.1").exit_code == 0


def test_a_tolerance_for_a_metric_that_was_not_measured_is_not_passed_over(base, cli):
    assert "LPIPS was not checked for ours" in cli("compare", "base", "base", "--tolerance", "lpips=0").stdout


@pytest.mark.slow
def test_a_failure_says_what_changed(photos, cli):
    source = "from torch import nn\nbuild = nn.Sequential(nn.Upsample(None, 4, 'bicubic'), nn.PReLU(1, {}))"
    for out, slope, mode in (("base", 1, "bicubic"), ("code", 1, "nearest"), ("both", 0.5, "nearest")):
        Path("model.py").write_text(source.format(slope).replace("bicubic", mode))
        run_into(out, "bicubic,python:factory=model.py@build:label=ours", photos)
    assert srbench.compare("base", "base").changes == []
    assert (
        "Since the baseline, ours changed its code and output on the probe image."
        in cli("compare", "base", "code").stdout
    )
    assert "ours changed its code" in cli("compare", "base", "code", "--format", "junit").stdout
    edit_manifest("base", lambda manifest: manifest["versions"].update(numpy="1.0"))
    assert json.loads(cli("compare", "base", "both", "--format", "json").stdout)["changes"] == [
        "ours changed its weights, code and output on the probe image",
        f"numpy was 1.0, and is {np.__version__}",
    ]


@pytest.fixture
def one_damaged(tmp_path):
    """Among enough images that the mean hides it."""
    for index in range(40):
        save(tmp_path / f"set/<{index}>&.png", photo("coffee", 32, 36 if index == 7 else 32, top=index))
    run_into("base", ours(), "set", metrics="psnr")
    run_into("new", ours(lambda lr: sharp(lr) + 0.01 * (lr.shape[3] == 9)), "set", metrics="psnr")


@pytest.mark.slow
def test_one_damaged_image_fails_and_is_named_in_every_format(one_damaged, cli):
    assert failures() == ["psnr, worst image"]
    assert "<7>&: " in cli("compare", "base", "new").stdout
    assert "&lt;7&gt;&amp;: " in cli("compare", "base", "new", "--format", "md").stdout
    report = json.loads(cli("compare", "base", "new", "--format", "json").stdout)
    assert (report["passed"], report["checks"][1]["image"]) == (False, "<7>&")
    result = cli("compare", "base", "new", "--output", "gate.xml")
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (1, "Failed: 1 of 3 checks")
    suite = ElementTree.parse("gate.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite.get("skipped")) == ("4", "1", "1")
    assert suite.find("testcase/failure").get("message").startswith("<7>&: ")


@pytest.mark.slow
def test_thresholds_come_from_flags_then_from_pyproject(one_damaged, cli, monkeypatch, tmp_path):
    Path("pyproject.toml").write_text("[tool.srbench]\nimage-tolerance = { psnr = 3 }\n")
    monkeypatch.chdir("set")
    words = ["compare", tmp_path / "base", tmp_path / "new"]
    assert cli(*words).exit_code == cli(*words, "--image-tolerance", "ssim=0.1").exit_code == 0
    assert cli(*words, "--image-tolerance", "psnr=0.1").exit_code == 1
    assert_refused(cli(*words, "--tolerance", "psrn=1"), "Did you mean 'psnr'")
    assert_refused(cli(*words, "--tolerance", "nan"), "must be a number")
    for content, cause in (
        ("slowdwon = 2", "'slowdown'"),
        ("slowdown = 0.2", "from 1 up"),
        ("speed = ", "TOML"),
    ):
        Path("pyproject.toml").write_text(f"[tool.srbench]\n{content}\n")
        assert_refused(cli(*words), "pyproject.toml", cause)


@pytest.mark.slow
def test_a_method_with_seeds_is_judged_against_its_spread(photos):
    def jittery(least, spread):
        return ours(lambda lr: sharp(lr) + least + spread * torch.rand((), device=lr.device))

    base = run_into("base", jittery(0.01, 0.01), photos, seeds=6, metrics="psnr")
    new = run_into("new", jittery(0.0115, 0.01), photos, seeds=6, metrics="psnr")
    assert base.summary["psnr"][0] - new.summary["psnr"][0] > 0.05
    assert failures() == []
    assert not srbench.compare(
        "base", run_into("erratic", jittery(0.01, 0.2), photos, seeds=6, metrics="psnr")
    ).passed


@pytest.mark.slow
def test_a_missing_or_failed_row_or_a_missing_metric_fails(photos):
    run_into("base", [*ours(), "bicubic", "nearest"], [photos, "sample"], limit=2)
    run_into("new", [*ours(lambda lr: 1 / 0), "bicubic"], photos, metrics="psnr")
    found = {(c.method, c.dataset): c.detail for c in srbench.compare("base", "new").failures}
    assert "ZeroDivisionError" in found["ours", "photos"]
    assert found["bicubic", "photos"] == "the new run did not measure ssim"
    assert found["nearest", "photos"] == found["bicubic", "sample (first 2)"] == "missing from the new run"


@pytest.mark.slow
def test_growth_in_parameters_fails(photos):
    for out, layers in (("base", 4), ("new", 5)):
        network = nn.Sequential(nn.Upsample(scale_factor=4), *(nn.PReLU() for _ in range(layers)))
        run_into(out, network, photos)
    assert (failures(), failures(param_growth=0.25)) == (["parameters"], [])


@pytest.mark.slow
def test_an_infinite_score_neither_fails_by_itself_nor_hides_a_drop(photos):
    save(photos / "flat.png", np.full((32, 32, 3), 77, np.uint8))
    run_into("base", ours(), photos, metrics="psnr")
    run_into("new", ours(lambda lr: sharp(lr) + 0.01 * (lr.shape[3] > 8)), photos, metrics="psnr")
    assert srbench.compare("base", "base").passed
    assert failures() == ["psnr", "psnr, worst image"]
    assert not srbench.compare("base", run_into("off", ours(lambda lr: sharp(lr) + 0.01), photos)).passed


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"protocol": "rgb"}, "protocol rgb, not y"),
        ({"degradation": "noise"}, "degradation"),
        ({"limit": 1}, "photos (first 1), not photos"),
        ({}, "photos has other HR images"),
    ],
)
def test_runs_that_are_not_comparable_are_refused(base, photos, cli, options, cause):
    if not options:
        save(photos / "cup.png", photo("coffee", 96, 96, top=0))
    run_into("new", ours(), photos, **options)
    assert_refused(cli("compare", "base", "new"), "not comparable", cause)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "machine", "noise", "expected"),
    [(2, 1, 0.1, ["speed"]), (2, 3, 0.1, ["speed"]), (1, 3, 0.1, []), (1.2, 1, 0.001, []), (2, 1, 3, [])],
    ids=["slower", "slower and busy", "busy", "small", "not significant"],
)
def test_speed_fails_only_when_the_model_is_plainly_slower(base, photos, model, machine, noise, expected):
    scatter = np.exp(noise * np.linspace(-1, 1, 9))
    add_timings("base", 0.1 * scatter, np.full(9, 0.01))
    add_timings(
        run_into("new", ours(), photos).folder, 0.1 * model * machine * scatter, np.full(9, 0.01 * machine)
    )
    assert failures() == expected
    assert failures(speed=False) == failures(slowdown=2.5) == []


@pytest.mark.slow
def test_speed_is_not_checked_on_other_hardware(base, photos, cli):
    add_timings("base", [0.1, 0.11], [1, 1])
    add_timings(run_into("other", ours(), photos).folder, [9, 9.1], [1, 1], "Another")
    add_timings(run_into("namesake", ours(), photos).folder, [9, 9.1], [1, 1])
    edit_manifest("namesake", lambda manifest: manifest["hardware"].update(features="0"))
    for name in ("other", "namesake"):
        result = cli("compare", "base", name)
        assert result.exit_code == 0
        assert "Speed was not checked for ours: the hardware differs" in result.stdout


@pytest.mark.slow
def test_a_real_run_has_a_calibration_for_each_sample(photos):
    results = srbench.run("bicubic", photos)
    counts = results.timings["kind"].value_counts()
    assert counts["forward"] == counts["calibration"] >= 5
    assert counts["one-thread"] == counts["one-thread calibration"] == 9
    assert srbench.compare(results, results).checks[-1].status == "passed"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("threads", "one", "calibration", "expected"),
    [(9, 1, 0.05, []), (9, 2, 0.05, ["speed"]), (2, 1, 0.01, ["speed"])],
    ids=["threads were held up", "slower on a busy machine", "lost its parallelism"],
)
def test_many_threads_count_only_on_a_machine_that_is_not_busy(
    base, photos, threads, one, calibration, expected
):
    scatter, alone = np.linspace(0.95, 1.05, 9), np.full(9, 0.02)
    add_timings("base", 0.1 * scatter, np.full(9, 0.01), one_thread=(scatter, alone))
    run_into("new", ours(), photos)
    add_timings(
        "new",
        10 * calibration * threads * scatter,
        np.full(9, calibration),
        one_thread=(one * scatter, alone),
    )
    assert failures() == expected


@pytest.mark.slow
def test_one_seed_in_the_baseline_gives_an_erratic_version_no_margin(base, photos):
    run_into("new", ours(lambda lr: sharp(lr) + 0.1 * torch.rand((), device=lr.device) ** 4), photos, seeds=3)
    assert "psnr" in failures()


@pytest.mark.slow
def test_a_baseline_with_no_scores_or_with_rounded_timings_is_refused(base, photos, cli):
    run_into("broken", ours(lambda lr: 1 / 0), photos)
    assert_refused(cli("compare", "broken", "base"), "Every row of the baseline")
    timings = Path(add_timings("base", [0.1234, 0.1345], [1, 1]), "timings.csv")
    timings.write_text(timings.read_text().replace("0.1234", "0.12"))
    assert_refused(cli("compare", "base", "base"), "timings.csv", "rounded")
