import math

import numpy as np
import pytest
import torch
from PIL import Image
from skimage.color import rgb2ycbcr
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

import srbench
from helpers import CPU, photo
from srbench.hookspecs import Pair
from srbench.images.pixels import read_image
from srbench.metrics.lpips import Lpips

CAT = photo("chelsea", 64, 80)
NOISY_CAT = np.clip(CAT + np.random.default_rng(0).normal(0, 8, CAT.shape), 0, 255).astype(np.uint8)


def assert_equals_scikit_image(sr, hr):
    x, y = (rgb2ycbcr(image)[1:-1, 1:-1, 0] for image in (sr, hr))
    wang = {"gaussian_weights": True, "sigma": 1.5, "use_sample_covariance": False}
    expected = {
        "psnr": peak_signal_noise_ratio(y, x, data_range=255),
        "ssim": structural_similarity(x, y, data_range=255, **wang),
    }
    assert srbench.score(sr, hr, scale=1) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("scale", "psnr", "ssim"), [(4, 32.633562, 0.900241), (3, 34.742155, 0.929886), (2, 38.274168, 0.961445)]
)
def test_rcan_scores_as_its_authors_report(fixtures, scale, psnr, ssim):
    scores = [
        srbench.score(
            read_image(fixtures / f"oracles/rcan/x{scale}/{hr.stem}_RCAN_x{scale}.png"), read_image(hr), scale
        )
        for hr in (fixtures / "data/Set5/HR").iterdir()
    ]
    assert np.mean([score["psnr"] for score in scores]) == pytest.approx(psnr, abs=1e-5)
    assert np.mean([score["ssim"] for score in scores]) == pytest.approx(ssim, abs=1e-5)


@pytest.mark.parametrize("seed", range(20))
def test_random_sizes_and_noise_equal_scikit_image(seed):
    rng = np.random.default_rng(seed)
    name = rng.choice(["astronaut", "coffee", "rocket"])
    hr = photo(name, *rng.integers(13, 600, 2), top=0, left=0)
    sr = np.clip(hr + rng.normal(0, 2 ** rng.uniform(-1, 7), hr.shape), 0, 255).astype(np.uint8)
    assert_equals_scikit_image(sr, hr)


@pytest.mark.parametrize(("a", "b"), [(0, 255), (255, 254), (0, 1), (128, 131), (255, 236), (0, 19)])
def test_flat_and_saturated_images_equal_scikit_image(a, b):
    sr, hr = np.full((60, 90, 3), a, np.uint8), np.full((60, 90, 3), b, np.uint8)
    assert_equals_scikit_image(sr, hr)
    sr[:, 45:], hr[:, 45:] = 255 - a, 255 - b
    assert_equals_scikit_image(sr, hr)


@pytest.mark.parametrize(("channel", "luma"), [(0, 81.481), (1, 144.553), (2, 40.966)])
def test_pure_colours_have_bt601_luma(channel, luma):
    black = np.zeros((24, 24, 3), np.uint8)
    colour = black.copy()
    colour[..., channel] = 255
    assert math.sqrt(srbench.score(colour, black, metrics="mse")["mse"]) + 16 == pytest.approx(luma, abs=1e-4)


def test_identical_images_score_infinity_and_one():
    assert srbench.score(CAT, CAT) == {"psnr": math.inf, "ssim": 1}


@pytest.mark.parametrize(
    "convert",
    [
        Image.fromarray,
        lambda a: a / 255,
        lambda a: (a[..., ::-1] / 255).astype(np.float32)[..., ::-1],
        lambda a: torch.tensor(a).permute(2, 0, 1),
        lambda a: (torch.tensor(a).permute(2, 0, 1)[None] / 255).requires_grad_(),
    ],
)
def test_arrays_tensors_and_pil_images_score_alike(convert):
    assert srbench.score(convert(NOISY_CAT), convert(CAT)) == srbench.score(NOISY_CAT, CAT)


def test_grey_scores_as_its_rgb_copy():
    sr, hr = NOISY_CAT[..., 1], CAT[..., 1]
    assert srbench.score(sr, hr) == srbench.score(np.dstack([sr] * 3), np.dstack([hr] * 3))


def test_protocol_rgb_scores_two_planes_as_they_are():
    sr, hr = NOISY_CAT[..., 1], CAT[..., 1]
    error = np.mean((sr.astype(float) - hr)[4:-4, 4:-4] ** 2)
    assert srbench.score(sr, hr, protocol="rgb")["psnr"] == pytest.approx(10 * np.log10(255**2 / error))


def test_output_is_clamped_and_rounded_and_hr_is_cropped():
    bright = np.maximum(NOISY_CAT, np.where(CAT > 180, 255, 0).astype(np.uint8))
    raw = np.where(bright == 255, 1.2, (bright + 0.4) / 255)
    assert srbench.score(raw, photo("chelsea", 67, 82)) == srbench.score(bright, CAT)


@pytest.mark.parametrize(
    ("sr", "hr", "complaint"),
    [
        (CAT[:60], CAT, "sr is 80x60"),
        (CAT[..., 1], CAT, "sr has one channel"),
        (CAT[:16], CAT[:16], "too small for ssim"),
        (CAT.astype(float), CAT, r"Give floats in \[0, 1\]"),
        (CAT / 127.5 - 1, CAT / 127.5 - 1, r"Give floats in \[0, 1\]"),
        (CAT * np.nan, CAT, "not finite"),
        (CAT.astype(np.int64), CAT, "type int64"),
        (torch.zeros(2, 3, 64, 80), CAT, "Give one image"),
    ],
)
def test_unscorable_images_are_refused(sr, hr, complaint):
    with pytest.raises(srbench.InputError, match=complaint):
        srbench.score(sr, hr)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "expected"),
    [("I03", 0.761406), ("I04", 0.209047), ("I06", 0.054361), ("I08", 0.047481), ("I19", 0.597137)],
)
def test_lpips_equals_the_reference_packages(fixtures, name, expected):
    folder = fixtures / "oracles/iqa_calibration"
    sr, hr = (read_image(folder / part / f"{name}.bmp") for part in ("dist_dir", "ref_dir"))
    assert srbench.score(sr, hr, metrics="lpips")["lpips"] == pytest.approx(expected, abs=1e-5)


@pytest.mark.slow
def test_lpips_does_not_depend_on_strips_cached_features_or_nnpack(monkeypatch):
    first, second = photo("chelsea", 67, 93), photo("coffee", 67, 93)
    pairs = [Pair(hr // step * step, hr, 4) for hr, step in ((first, 16), (first, 32), (second, 16))]
    monkeypatch.setattr("srbench.metrics.fast_vgg.STRIP_VALUES", 1)
    fast = list(map(Lpips(CPU), pairs))
    monkeypatch.setattr("torch.backends.nnpack.is_available", lambda: False)
    monkeypatch.setattr("srbench.metrics.lpips.MAX_CACHED_PIXELS", 0)
    assert fast == pytest.approx(list(map(Lpips(CPU), pairs)), abs=1e-6)
    assert len(set(fast)) == 3
