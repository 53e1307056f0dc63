import numpy as np
import pytest
from PIL import Image

from helpers import photo, save
from srbench import InputError
from srbench.images.pixels import read_image

CAT = photo("chelsea", 24, 32)


@pytest.mark.parametrize(("mode", "suffix"), [("L", "bmp"), ("P", "png"), ("RGBA", "png"), ("CMYK", "tif")])
def test_each_mode_reads_as_its_rgb_copy(tmp_path, mode, suffix):
    image = Image.fromarray(CAT).convert(mode)
    np.testing.assert_array_equal(read_image(save(tmp_path / f"a.{suffix}", image)), image.convert("RGB"))


def test_transparency_lies_over_white(tmp_path):
    pixels = np.array([[[10, 20, 30, 0], [10, 20, 30, 255]]], np.uint8)
    assert read_image(save(tmp_path / "a.png", pixels)).tolist() == [[[255, 255, 255], [10, 20, 30]]]


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_16_bit_grey_keeps_its_high_byte(tmp_path, suffix):
    pixels = np.array([[0, 32768, 65535]], np.uint16)
    assert read_image(save(tmp_path / f"a.{suffix}", pixels))[0, :, 0].tolist() == [0, 128, 255]


def test_exif_rotation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    np.testing.assert_array_equal(read_image(save(tmp_path / "a.png", CAT, exif=exif)), np.rot90(CAT, -1))


@pytest.mark.parametrize("suffix", ["png", "jpg", "bmp"])
def test_a_truncated_file_is_named(tmp_path, suffix):
    path = save(tmp_path / f"cut.{suffix}", photo("chelsea", 100, 100))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=f"cut.{suffix} cannot be read"):
        read_image(path)


def test_float_pixels_are_refused(tmp_path):
    with pytest.raises(InputError, match="no fixed range"):
        read_image(save(tmp_path / "a.tif", np.ones((4, 4), np.float32)))


@pytest.mark.parametrize("side", [10_001, 30_000])
def test_a_huge_image_is_refused_from_its_header(tmp_path, side):
    (tmp_path / "huge.pgm").write_bytes(f"P5 {side} {side} 255 ".encode())
    with pytest.raises(InputError, match="over 100 megapixels"):
        read_image(tmp_path / "huge.pgm")
