from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms

import srbench
from helpers import assert_refused, photo, save
from srbench.images.pixels import read_image

CAT = photo("chelsea", 21, 30)
REPEATED = CAT.repeat(4, 0).repeat(4, 1)


def test_a_file_or_a_folder_is_upscaled(tmp_path, cli):
    save(tmp_path / "in/a.png", CAT)
    save(tmp_path / "in/b.jpg", CAT)
    assert cli("upscale", "in", "--method", "nearest", "--output", "out").stdout.split() == [
        "out/a_x4.png",
        "out/b_x4.png",
    ]
    assert (read_image(tmp_path / "out/a_x4.png") == REPEATED).all()
    (written,) = srbench.upscale("in/a.png", "zssr:steps=2", "big.JPG", scale=3, tile=8)
    assert (Image.open(written).format, Image.open(written).size) == ("JPEG", (90, 63))


def test_transparency_greyness_the_profile_and_the_orientation_are_kept(tmp_path):
    alpha = np.broadcast_to(np.where(np.arange(30) < 15, 0, 255).astype(np.uint8), (21, 30))
    profile, exif = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(), Image.Exif()
    exif[0x0112] = 6
    save(tmp_path / "in/clear.png", np.dstack([CAT, alpha]), icc_profile=profile)
    save(tmp_path / "in/grey.png", CAT[..., 0])
    save(tmp_path / "in/turned.png", np.rot90(CAT).copy(), exif=exif)
    clear, grey, turned = map(Image.open, srbench.upscale("in", "nearest", "out"))
    assert (np.asarray(clear)[..., :3] == REPEATED).all()
    assert (clear.getpixel((0, 0))[3], clear.getpixel((119, 0))[3], clear.info["icc_profile"]) == (
        0,
        255,
        profile,
    )
    assert np.array_equal(grey, REPEATED[..., 0])
    assert np.array_equal(turned, REPEATED)
    with pytest.raises(srbench.InputError, match="transparency"):
        srbench.upscale("in/clear.png", "nearest", "clear.jpg")


def test_an_input_is_never_overwritten_and_an_output_only_on_request(tmp_path, cli):
    before = save(tmp_path / "a.png", CAT).read_bytes()
    save(tmp_path / "a_x4.png", CAT)
    Path("link.png").symlink_to("a.png")
    for words in (
        ["a.png", "--output", "a.png"],
        ["a.png", "--output", "link.png"],
        ["a.png", "a_x4.png", "--output", "."],
    ):
        assert_refused(cli("upscale", "--method", "nearest", "--overwrite", *words), "never overwritten")
    assert_refused(cli("upscale", "a.png", "--method", "nearest", "--output", "."), "--overwrite")
    assert cli("upscale", "a.png", "--method", "nearest", "--output", ".", "--overwrite").exit_code == 0
    assert Path("a.png").read_bytes() == before


def test_bad_input_is_refused_before_anything_is_written(tmp_path, cli, monkeypatch):
    for name in ("a.png", "a.jpg"):
        save(tmp_path / name, CAT)
    Path("cut.png").write_bytes(Path("a.png").read_bytes()[:200])
    for words, cause in (
        ("a.png a.jpg --output out", "Two images"),
        ("a.png a.jpg --output out.png", "a folder"),
        ("a.png cut.png --output out", "cut.png cannot be read"),
        ("none.png --output out", "no image at none.png"),
        ("a.png --output out.xyz", ".png"),
    ):
        assert_refused(cli("upscale", "--method", "nearest", *words.split()), cause)
    monkeypatch.setattr("srbench.api.upscale.MAX_OUTPUT_PIXELS", 10_000)
    assert_refused(cli("upscale", "a.png", "--method", "nearest", "--output", "out"), "megapixels")
    assert not list(tmp_path.glob("out*"))
