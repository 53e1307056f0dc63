import dataclasses
import math

import numpy as np
import pytest
import torch

import srbench
from helpers import Function, method, photo, repeat_pixels, save
from srbench.images.pixels import crop_to_scale, read_image
from srbench.images.resize import make_lr


def raises(lr):
    raise torch.OutOfMemoryError("no room")


def zero_shot(fit, steps=1):
    return method("fitted", zero_shot=srbench.ZeroShot(fit=fit, steps=lambda height, width: steps))


def test_a_summary_is_the_mean_of_its_images_and_names_its_conditions(photos):
    results = srbench.run(["bicubic", "ibp"], photos, speed=False)
    assert results.images[["method", "image"]].to_numpy().tolist() == [
        [name, image] for name in ("bicubic", "ibp") for image in ("cat", "cup")
    ]
    for metric in ("psnr", "ssim", "mse"):
        np.testing.assert_allclose(results.summary[metric], results.images.groupby("method")[metric].mean())
    row = results.summary.iloc[0]
    assert row[["scale", "protocol", "degradation", "images", "status"]].tolist() == [
        4,
        "y",
        "bicubic",
        2,
        "ok",
    ]
    assert results.summary["psnr"].is_monotonic_increasing


@pytest.mark.usefixtures("standard_data")
def test_back_projection_reproduces_the_reference_score():
    assert round(srbench.run("ibp", "set5", speed=False).summary["psnr"][0], 2) == 29.24


def test_saved_images_score_the_same_again(photos):
    results = srbench.run("lanczos:label=../a:b", photos, speed=False, save_images=True)
    for row in results.images.itertuples():
        sr = read_image(results.folder / "images/%2E.%2Fa%3Ab/photos" / f"{row.image}.png")
        assert srbench.score(sr, read_image(photos / f"{row.image}.png")) == {
            "psnr": row.psnr,
            "ssim": row.ssim,
        }


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (raises, "OutOfMemoryError: no room"),
        (lambda lr: repeat_pixels(lr)[..., 1:], "has shape"),
        (lambda lr: repeat_pixels(lr) * math.nan, "not finite"),
        (lambda lr: repeat_pixels(lr).index_fill(2, torch.tensor(0), math.inf), "not finite"),
        (lambda lr: repeat_pixels(lr) * 255, "not from 0 to 1"),
        (lambda lr: repeat_pixels(lr) * 2 - 1, "not from 0 to 1"),
        (lambda lr: repeat_pixels(lr).numpy(), "is ndarray"),
        (lambda lr: (255 * repeat_pixels(lr)).byte(), "is torch.uint8"),
    ],
)
def test_a_bad_method_fails_its_own_row(photos, function, cause):
    results = srbench.run([method("bad", function), "bicubic"], photos, speed=False)
    assert results.summary["status"].tolist() == ["failed", "ok"]
    assert results.summary["psnr"].isna().tolist() == [True, False]
    assert results.failed["error"][0].startswith("photos/cat: ")
    assert cause in results.failed["error"][0]


@pytest.mark.slow
def test_one_failed_image_leaves_no_mean_and_spares_other_data_sets(photos, tmp_path):
    save(tmp_path / "wide/a.png", photo("chelsea", 40, 80))
    picky = method("picky", lambda lr: raises(lr) if lr.shape[2] == lr.shape[3] else repeat_pixels(lr))
    summary = srbench.run([picky], [photos, "wide"]).summary
    assert summary["status"].tolist() == ["failed", "ok"]
    assert summary[["psnr", "images_per_s"]].notna().to_numpy().tolist() == [[False, False], [True, True]]


def test_a_method_that_fails_only_the_speed_test_gets_no_score(photos):
    small_only = method("small", lambda lr: raises(lr) if lr.shape[3] == 320 else repeat_pixels(lr))
    row = srbench.run([small_only], photos).summary.iloc[0]
    assert (row["status"], row["error"]) == (
        "failed",
        "the speed test's input: OutOfMemoryError: no room (a smaller --tile needs less)",
    )
    assert math.isnan(row["psnr"])


def test_a_loader_that_breaks_fails_only_its_method(photos):
    broken = dataclasses.replace(method("broken"), load=lambda options, setup: 1 / 0)
    summary = srbench.run([broken, "bicubic"], photos, speed=False).summary
    assert summary["error"].tolist() == ["loading: ZeroDivisionError: division by zero", ""]


def test_a_method_is_shown_only_lr_and_cannot_change_it(photos):
    seen = []

    def spy(lr):
        seen.append(lr.clone())
        return repeat_pixels(lr.zero_())

    srbench.run([zero_shot(lambda lr, report: (spy(lr), Function(spy))[1])], photos, limit=1, speed=False)
    expected = (
        torch.tensor(make_lr(crop_to_scale(read_image(photos / "cat.png"), 4), 4)).permute(2, 0, 1) / 255
    )
    _, _, in_fit, in_forward = seen  # the first two are the probe's
    assert torch.equal(in_fit[0], expected)
    assert torch.equal(in_forward[0], expected)


def test_seeds_repeat_whatever_else_is_in_the_run(photos):
    noisy = method("noisy", lambda lr: repeat_pixels(lr + 0.1 * torch.randn_like(lr)))
    state = torch.get_rng_state()
    both = srbench.run(["bicubic", noisy], photos, seed=3, seeds=2, speed=False).images.query(
        "method == 'noisy'"
    )
    alone = srbench.run([noisy], photos, seed=4, speed=False).images
    assert both["psnr"].is_unique
    assert both.query("seed == 4")["psnr"].tolist() == alone["psnr"].tolist()
    assert torch.equal(torch.get_rng_state(), state)


def test_backend_flags_are_set_for_each_method_and_restored(photos):
    seen = []

    def meddle(lr):
        seen.append((torch.backends.cudnn.benchmark, torch.backends.cudnn.conv.fp32_precision))
        torch.backends.cudnn.benchmark = True
        return repeat_pixels(lr)

    before = torch.backends.cudnn.conv.fp32_precision
    srbench.run([method("meddler", meddle)], photos, speed=False)
    assert set(seen) == {(False, "ieee")}
    assert (torch.backends.cudnn.benchmark, torch.backends.cudnn.conv.fp32_precision) == (False, before)


@pytest.mark.slow
def test_the_caller_s_autocast_does_not_change_a_score(photos):
    plain = srbench.run("dscsrgan", photos, speed=False, device="cpu").images
    with torch.autocast("cpu", torch.bfloat16):
        assert srbench.run("dscsrgan", photos, speed=False, device="cpu").images.equals(plain)


def test_a_failed_repeat_leaves_no_stale_image(photos):
    def raises_on_photos(lr):
        return raises(lr) if lr.shape[2] == 24 else repeat_pixels(lr)

    for function, saved in ((repeat_pixels, 2), (raises_on_photos, 0)):
        folder = srbench.run(
            [method("mine", function)], photos, out="run", speed=False, save_images=True
        ).folder
        assert len(list(folder.glob("images/**/*.png"))) == saved


@pytest.mark.slow
def test_a_fit_is_timed_once_and_counts_towards_throughput(photos):
    fits = []

    def fit(lr, report):
        fits.append(lr.shape)
        for step in range(1, 101):
            report(step, {"mse": torch.tensor(float(step))})
        return Function(repeat_pixels)

    with torch.inference_mode():
        results = srbench.run([zero_shot(fit, steps=100)], photos)
    row, timings = results.summary.iloc[0], results.timings.groupby("kind")["seconds"]
    assert [shape[2:] for shape in fits] == [(47, 53), (24, 32), (24, 24)]  # the probe, then each image
    assert row["fit_s"] == pytest.approx(timings.mean()["fit"])
    assert row["images_per_s"] < 1 / row["fit_s"]
    assert row["latency_ms"] == pytest.approx(1000 * timings.median()["forward"])
    curve = results.curves.query("image == 'cup'")
    assert curve["value"].tolist() == [step - 0.5 for step in range(2, 101, 2)]


def test_bad_input_stops_the_run_before_any_image(photos, tmp_path):
    save(tmp_path / "tiny/speck.png", photo("chelsea", 16, 40))
    with pytest.raises(srbench.InputError, match=r"speck\.png is 40x16, too small for ssim"):
        srbench.run([method("unreached", pytest.fail)], [photos, "tiny"], out="run")
    assert not (tmp_path / "run").exists()


def test_an_image_that_changes_during_the_run_is_not_scored(photos, monkeypatch):
    monkeypatch.setattr("srbench.datasets.spool.MOST_BYTES", 0)

    def load(options, setup):
        save(photos / "cup.png", photo("chelsea", 96, 96))
        return method("swap").load(options, setup)

    results = srbench.run([srbench.Method(name="swap", summary="", load=load)], photos, speed=False)
    assert "cup.png changed during the run" in results.failed["error"][0]


def test_a_method_may_use_torch_s_older_backend_flags(photos):
    def older(lr):
        with torch.backends.cudnn.flags(enabled=True):
            return repeat_pixels(lr)

    assert srbench.run(older, photos, speed=False).summary["status"][0] == "ok"
    assert torch.backends.cudnn.allow_tf32
