import csv
import math
import shutil
import sys

import numpy as np
import pytest
import scipy.ndimage
import skimage.color
import skimage.data
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

import srbench
from helpers import CPU, assert_refused, bicubic, photo, save
from srbench.images.pixels import read_image
from srbench.metrics import fidelity, fidelity_on_gpu
from srbench.metrics.channels import planes
from srbench.metrics.niqe import Niqe
from srbench.metrics.spectrum import radial_spectrum

HR = photo("chelsea", 120, 144)
SR = (HR + np.random.default_rng(0).normal(0, 6, HR.shape)).clip(0, 255).astype(np.uint8)


@pytest.mark.slow
@pytest.mark.usefixtures("standard_data")
@pytest.mark.parametrize(
    ("dataset", "protocol", "psnr", "ssim"),
    [
        ("set5", "rgb", 26.69, 0.773),
        ("set5", "y-classic", 28.42, 0.810),
        ("set14", "y-classic", 25.99, 0.702),
    ],
)
def test_bicubic_reproduces_the_reference_of_each_protocol(dataset, protocol, psnr, ssim):
    row = bicubic(dataset, protocol=protocol).summary.iloc[0]
    assert (row["protocol"], round(row["psnr"], 2), round(row["ssim"], 3)) == (protocol, psnr, ssim)


@pytest.mark.parametrize(
    ("protocol", "border", "rounded"),
    [("rgb", 2, False), ("edsr-div2k", 8, False), ("y-classic", 2, True), ("pirm", 4, True)],
)
def test_each_protocol_equals_scikit_image(protocol, border, rounded):
    x, y = (image[border:-border, border:-border] for image in (SR, HR))
    if rounded:
        x, y = (np.floor(skimage.color.rgb2ycbcr(image)[..., :1] + 0.5 + 1e-9) for image in (x, y))
    wang = {"gaussian_weights": True, "use_sample_covariance": False, "channel_axis": 2}
    expected = {
        "psnr": peak_signal_noise_ratio(y, x, data_range=255),
        "ssim": structural_similarity(x.astype(float), y.astype(float), data_range=255, **wang),
        "rmse": math.sqrt(np.mean((x.astype(float) - y) ** 2)),
    }
    assert srbench.score(SR, HR, 2, protocol=protocol, metrics=list(expected)) == pytest.approx(
        expected, abs=1e-6
    )


@pytest.mark.parametrize("channel", ["y", "rounded-y", "grey", "rgb"])
@pytest.mark.parametrize("name", ["psnr", "ssim", "rmse"])
def test_the_gpu_formulas_give_the_cpu_scores(name, channel):
    pair = srbench.Pair(SR, HR, 3, channel)
    assert getattr(fidelity_on_gpu, name)(pair, CPU) == pytest.approx(getattr(fidelity, name)(pair), abs=1e-6)


def test_rounded_luma_is_exact_for_random_colours():
    rgb = np.random.default_rng(0).integers(256, size=(1000, 1000, 3), dtype=np.uint8)
    exact = 16 + (rgb.astype(int) @ [65481, 128553, 24966] + 127500) // 255000
    assert (planes(rgb, "rounded-y")[0] == exact).all()


def test_only_y_classic_takes_the_values_of_a_grey_image_as_luma():
    mse = {
        p: srbench.score(SR[..., 0], HR[..., 0], protocol=p, metrics="mse")["mse"]
        for p in ("rgb", "y-classic", "y")
    }
    assert mse["y-classic"] == mse["rgb"] == pytest.approx(mse["y"] * (255 / 219) ** 2)


def test_pirm_takes_the_root_of_the_mean_mse(photos):
    pirm, classic = (bicubic(photos, protocol=name, metrics="rmse") for name in ("pirm", "y-classic"))
    assert pirm.summary["rmse"][0] == pytest.approx(math.sqrt(pirm.images["mse"].mean()))
    assert classic.summary["rmse"][0] == pytest.approx(classic.images["rmse"].mean())
    assert pirm.summary["rmse"][0] > classic.summary["rmse"][0]


@pytest.fixture
def niqe(fixtures, tmp_path):
    (tmp_path / "cache/models").mkdir(parents=True)
    shutil.copy(fixtures / "oracles/niqe/niqe_pris_params.npz", tmp_path / "cache/models")
    return Niqe()


def test_niqe_equals_matlab(niqe, fixtures):
    baboon = read_image(fixtures / "oracles/niqe/baboon.png")
    assert niqe(srbench.Pair(baboon, baboon, 0)) == pytest.approx(5.72957, abs=1e-4)
    folder = fixtures / "oracles/iqa_calibration"
    rows = csv.DictReader((folder / "results_official.csv").read_text().splitlines())
    official_scores = next(row for row in rows if row["Method"] == "niqe")
    del official_scores["Method"]
    for name, official in official_scores.items():
        ours = niqe.of_plane(planes(read_image(folder / "dist_dir" / name), "grey")[0])
        assert ours == pytest.approx(float(official), abs=0.5 if name == "I19.bmp" else 0.02)


def test_niqe_names_an_image_that_is_too_small_or_flat(niqe, photos, tmp_path, cli):
    assert_refused(
        cli("run", "--methods", "bicubic", "--datasets", photos, "--metrics", "niqe"), "cat.png", "niqe"
    )
    save(tmp_path / "flat/grey.png", np.full((200, 200, 3), 90, np.uint8))
    assert "flat/grey: ValueError: NIQE needs" in bicubic("flat", metrics="niqe").summary["error"][0]


def test_white_noise_has_a_level_spectrum_at_its_variance():
    grey = np.random.default_rng(0).normal(128, 20, (1024, 768, 1)).round().astype(np.uint8).repeat(3, 2)
    assert radial_spectrum(grey) == pytest.approx(20 * math.log10(20 * 219 / 255), abs=0.7)


def test_the_spectral_distance_grows_with_blur_and_ignores_a_mirror():
    hr = skimage.data.camera()
    blurred = [scipy.ndimage.gaussian_filter(hr, sigma) for sigma in (0.5, 1, 2)]
    mirrored, *distances = (
        srbench.score(sr, hr, metrics="spectrum")["spectrum"] for sr in [hr[::-1, ::-1], *blurred]
    )
    assert mirrored < 1e-3 < distances[0] < distances[1] < distances[2]


def test_a_missing_pyiqa_is_named_with_its_install_command(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyiqa", None)
    assert_refused(cli("run", "--methods", "bicubic", "--metrics", "pyiqa:pi"), "pip install pyiqa")


@pytest.mark.slow
def test_a_pyiqa_metric_has_its_direction_version_and_official_value(fixtures, photos):
    pytest.importorskip("pyiqa", reason="needs the pyiqa extra")
    entry = bicubic(photos, metrics="pyiqa:gmsd").manifest["metrics"]["pyiqa:gmsd"]
    assert (entry["higher_is_better"], entry["implementation"][:8]) == (False, "pyiqa 0.")
    sr, hr = (
        read_image(fixtures / f"oracles/iqa_calibration/{each}_dir/I03.bmp") for each in ("dist", "ref")
    )
    assert srbench.score(sr, hr, 1, metrics="pyiqa:gmsd")["pyiqa:gmsd"] == pytest.approx(0.22035, abs=2e-3)
