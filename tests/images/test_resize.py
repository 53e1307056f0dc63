import numpy as np
import pytest
import scipy.io
import torch
from PIL import Image

from srbench.images.pixels import crop_to_scale, read_image
from srbench.images.resize import make_lr, resize


@pytest.mark.parametrize("scale", [2, 3, 4])
def test_lr_equals_the_official_set5_files(fixtures, scale):
    paths = sorted((fixtures / "data/Set5/HR").iterdir())
    assert len(paths) == 5
    for path in paths:
        official = read_image(fixtures / f"data/Set5/LR_bicubic/X{scale}/{path.stem}x{scale}.png")
        np.testing.assert_array_equal(make_lr(crop_to_scale(read_image(path), scale), scale), official)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["0802", "0803", "0853", "0868"])
def test_lr_equals_the_official_div2k_files(fixtures, name):
    hr = read_image(fixtures / f"data/DIV2K_valid_10/{name}.png")
    np.testing.assert_array_equal(make_lr(hr, 4), read_image(fixtures / f"oracles/div2k_lr/{name}x4.png"))


@pytest.mark.parametrize(
    ("case", "side"),
    [
        ("down_down", 8),
        ("down_down_irregular", 8),
        ("down_down_small", 4),
        ("down_down_x2", 8),
        ("down_down_x3", 15),
        ("down_down_x4", 8),
        ("down_down_x5", 15),
        ("up_up_irregular", 8),
        ("down_down_butterfly_irregular", None),
    ],
)
def test_resize_equals_matlab_on_doubles(fixtures, case, side):
    folder = fixtures / "oracles/matlab_imresize"
    (expected,) = (
        v for k, v in scipy.io.loadmat(folder / f"{case}_aa.mat").items() if not k.startswith("__")
    )
    source = (
        np.arange(side**2.0).reshape(side, side, 1) if side else read_image(folder / "butterfly.png") / 255
    )
    resized = resize(torch.tensor(source).permute(2, 0, 1)[None], expected.shape[:2])
    np.testing.assert_allclose(resized[0].permute(1, 2, 0), np.atleast_3d(expected), atol=1e-9)


@pytest.mark.parametrize("kernel", ["nearest", "bilinear", "bicubic", "lanczos"])
@pytest.mark.parametrize("scale", [2, 3, 4, 8])
def test_kernels_equal_pillow_away_from_the_edges(kernel, scale):
    plane = np.random.default_rng(scale).random((14, 17), dtype=np.float32)
    expected = Image.fromarray(plane).resize((17 * scale, 14 * scale), Image.Resampling[kernel.upper()])
    resized = resize(torch.tensor(plane)[None, None], (14 * scale, 17 * scale), kernel)[0, 0]
    inside = (slice(3 * scale, -3 * scale),) * 2
    np.testing.assert_allclose(resized[inside], np.asarray(expected)[inside], atol=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_resize_keeps_flat_images_and_commutes_with_flips_and_batching(seed):
    rng = np.random.default_rng(seed)
    old, new = (tuple(map(int, rng.integers(1, 40, 2))) for _ in range(2))
    images = torch.tensor(rng.random((2, 3, *old)))
    resized = resize(images, new)
    torch.testing.assert_close(resize(torch.ones_like(images), new), torch.ones_like(resized))
    torch.testing.assert_close(resize(images.flip(2, 3), new), resized.flip(2, 3))
    torch.testing.assert_close(resize(images[1:], new), resized[1:])
