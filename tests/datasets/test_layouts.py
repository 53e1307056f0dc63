import tempfile
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import srbench
from helpers import assert_refused, bicubic, photo, save
from srbench.datasets.layouts import find_images, split_files
from srbench.images.resize import make_lr

CAT, CUP = photo("chelsea", 96, 120), photo("coffee", 96, 120)


def found_in(folder, scale):
    """Each image's name, with the relative paths of its HR file and any LR file, joined by a space."""
    found = {}
    for name, files in find_images(folder, scale).items():
        paths = [path for path in split_files(files) if path]
        found[name] = " ".join(path.relative_to(folder).as_posix() for path in paths)
    return found


def touch(folder, files):
    for name in files.split():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


@pytest.mark.parametrize(
    ("files", "scale", "expected"),
    [
        ("a_GT.bmp b.jpg", 4, {"a": "a_GT.bmp", "b": "b.jpg"}),
        ("box4.png a.png", 4, {"a": "a.png", "box4": "box4.png"}),
        ("a.png ax2.png ax4.png", 2, {"a": "a.png ax2.png"}),
        ("a.png ax2.png ax4.png", 3, {"a": "a.png"}),
        ("a_.png a_x4.png", 4, {"a_": "a_.png a_x4.png"}),
        ("a_HR.png a_LR4.png", 4, {"a": "a_HR.png a_LR4.png"}),
        ("HR/x4/a_HR_x4.png LR/x4/a_LRBI_x4.png", 4, {"a": "HR/x4/a_HR_x4.png LR/x4/a_LRBI_x4.png"}),
        ("HR/a.png original/a.png", 4, {"a": "HR/a.png"}),
        ("image_SRF_2/i_SRF_2_HR.png image_SRF_4/i_SRF_4_HR.png", 3, {"i": "image_SRF_4/i_SRF_4_HR.png"}),
        ("a_HR.png a_LR.png", 4, {"a": "a_HR.png a_LR.png"}),
        ("HR/a.png LR_bicubic/X2/ax2.png LR_bicubic/X4/ax4.png", 4, {"a": "HR/a.png LR_bicubic/X4/ax4.png"}),
        ("HR/a.png LR_bicubic/X4/ax4.png", 8, {"a": "HR/a.png"}),
        ("HR/box4.png LR/box4.png", 4, {"box4": "HR/box4.png LR/box4.png"}),
        ("HR/box2.png LR/box2.png", 4, {"box2": "HR/box2.png LR/box2.png"}),
        ("HR/hr_a.png LR/lr_a.png", 4, {"a": "HR/hr_a.png LR/lr_a.png"}),
        ("HR/a.png LR/x4/a_LRBI_x4.png", 4, {"a": "HR/a.png LR/x4/a_LRBI_x4.png"}),
        (
            "DIV2K_valid_HR/0801.png DIV2K_valid_LR_bicubic/X3/0801x3.png",
            3,
            {"0801": "DIV2K_valid_HR/0801.png DIV2K_valid_LR_bicubic/X3/0801x3.png"},
        ),
        ("original/a.png GTmod12/a.png LRbicx2/a.png LRbicx4/a.png", 4, {"a": "GTmod12/a.png LRbicx4/a.png"}),
        ("original/a.png GTmod12/a.png LRbicx4/a.png", 8, {"a": "original/a.png"}),
        ("Original/1.png 4x_downsampled/1.png", 4, {"1": "Original/1.png 4x_downsampled/1.png"}),
        ("Original/1.png 4x_downsampled/1.png", 2, {"1": "Original/1.png"}),
        (
            "image_SRF_2/i_SRF_2_HR.png image_SRF_4/i_SRF_4_HR.png image_SRF_4/i_SRF_4_LR.png",
            4,
            {"i": "image_SRF_4/i_SRF_4_HR.png image_SRF_4/i_SRF_4_LR.png"},
        ),
        (
            "image_SRF_2/i_SRF_2_HR.png image_SRF_4/i_SRF_4_HR.png image_SRF_4/i_SRF_4_LR.png",
            8,
            {"i": "image_SRF_4/i_SRF_4_HR.png"},
        ),
        (
            "HR/1.png HR/10.png LR/10x4.png LR/1x4.png",
            4,
            {"1": "HR/1.png LR/1x4.png", "10": "HR/10.png LR/10x4.png"},
        ),
        ("HR/caf\u00e9.png LR/cafe\u0301.png", 4, {"caf\u00e9": "HR/caf\u00e9.png LR/cafe\u0301.png"}),
    ],
)
def test_each_layout_is_paired_by_name(tmp_path, files, scale, expected):
    touch(tmp_path, files)
    assert found_in(tmp_path, scale) == expected


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        ("", "holds no images"),
        ("a.png a.bmp", "a.bmp and a.png"),
        ("LR_bicubic/X4/ax4.png", "looks like LR"),
        ("x/a.png y/a.png", r"several folders \(x, y\)"),
        ("preview.png HR/a.png", "of its own and in HR"),
        ("HR/a.png LR_bicubic/X4/a.png LR_unknown/X4/a.png", "LR_bicubic/X4, LR_unknown/X4"),
        ("a_HR.png a_LR.png b_LR.png", "LR with no HR: b_LR.png"),
        (
            "HR/a.png HR/b.png LR/a.png LR/ax4.png LR/c.png",
            "share a name: a.png and ax4.png; and HR with no LR: b.png; and LR with no HR: c.png",
        ),
    ],
)
def test_an_ambiguous_folder_is_refused_in_one_error(tmp_path, files, complaint):
    touch(tmp_path, files)
    with pytest.raises(srbench.InputError, match=complaint):
        find_images(tmp_path, 4)


# The paths of an image's HR file and of its LR file, in each documented layout.
LAYOUTS = st.sampled_from(
    [
        ("{name}.png", "{name}x{scale}.png"),
        ("{name}_HR.png", "{name}_LR.png"),
        ("{name}_GT.bmp", "{name}_LR{scale}.png"),
        ("HR/{name}.png", "LR/{name}.jpg"),
        ("HR/{name}.png", "LR_bicubic/X{scale}/{name}x{scale}.png"),
        ("DIV2K_valid_HR/{name}.png", "DIV2K_valid_LR_bicubic/X{scale}/{name}x{scale}.png"),
        ("GTmod12/{name}.png", "LRbicx{scale}/{name}.png"),
        ("Original/{name}.png", "{scale}x_downsampled/{name}.png"),
        ("image_SRF_{scale}/{name}_SRF_{scale}_HR.png", "image_SRF_{scale}/{name}_SRF_{scale}_LR.png"),
    ]
)
# Few letters, so that one name is often the start of another. None of them can spell a mark such as `x4`.
# `a` and `a_` do not occur together, since `a_x4` could belong to either.
NAMES = st.lists(
    st.text("a14_-\u00e9", min_size=1, max_size=3),
    min_size=2,
    max_size=5,
    unique_by=lambda name: name.rstrip("_-"),
)
SCALES = st.sampled_from([2, 3, 4, 8])


def paths_by_name(layout, names, scale):
    return {name: [path.format(name=name, scale=scale) for path in layout] for name in names}


def find_among(paths, scale):
    with tempfile.TemporaryDirectory() as folder:
        touch(Path(folder), " ".join(paths))
        return found_in(Path(folder), scale)


@given(LAYOUTS, NAMES, SCALES)
def test_every_hr_image_is_paired_with_its_own_lr_image(layout, names, scale):
    pairs = paths_by_name(layout, names, scale)
    found = find_among([path for pair in pairs.values() for path in pair], scale)
    assert list(found.items()) == [(name, " ".join(pairs[name])) for name in sorted(names)]


@given(LAYOUTS, NAMES, SCALES)
def test_a_missing_lr_image_is_an_error_that_names_its_hr_image(layout, names, scale):
    (hr_alone, _), *others = paths_by_name(layout, names, scale).values()
    with pytest.raises(srbench.InputError) as raised:
        find_among([hr_alone, *(path for pair in others for path in pair)], scale)
    assert f"has HR with no LR: {Path(hr_alone).name}. " in str(raised.value)


@given(LAYOUTS.filter(lambda layout: "{scale}" in layout[1]), NAMES, st.permutations([2, 3, 4, 8]))
def test_lr_images_for_another_scale_are_neither_paired_nor_scored_as_hr(layout, names, scales):
    scale, other_scale, *_ = scales
    pairs = paths_by_name(layout, names, other_scale)
    found = find_among([path for pair in pairs.values() for path in pair], scale)
    assert found == {name: hr for name, (hr, _) in pairs.items()}


@pytest.mark.parametrize("scale", [2, 3, 4, 8])
def test_supplied_lr_from_matlab_scores_the_same_as_made_lr(tmp_path, scale):
    save(tmp_path / "set/HR/cat.png", CAT)
    save(tmp_path / f"set/LR_bicubic/X{scale}/catx{scale}.png", make_lr(CAT, scale))
    results = bicubic("set", "set/HR", scale=scale)
    assert [each["lr"] for each in results.manifest["datasets"].values()] == ["supplied", "made"]
    assert len(results.summary[["psnr", "degradation", "fingerprint"]].drop_duplicates()) == 1


@pytest.mark.slow
def test_lr_from_another_downscaler_is_its_own_degradation(tmp_path, cli):
    save(tmp_path / "set/HR/cat.png", CAT)
    save(tmp_path / "set/LR/cat.png", cv2.resize(CAT, (30, 24), interpolation=cv2.INTER_CUBIC))
    summary = bicubic("set", "set/HR").summary
    assert summary["degradation"].tolist() == ["supplied", "bicubic"]
    assert summary["psnr"][0] < summary["psnr"][1] - 0.3
    assert "its own LR" in cli("run", "--methods", "bicubic", "--datasets", "set", "--no-speed").stdout
    assert_refused(
        cli("run", "--methods", "bicubic", "--datasets", "set", "--degradation", "noise"), "its own LR"
    )
    assert_refused(
        cli("run", "--methods", "zssr:told=true", "--datasets", "set"),
        "told=true needs srbench to make the LR",
    )


@pytest.mark.parametrize(
    ("lr", "cause"),
    [
        (make_lr(CAT, 2), "it is 60x48, and x4 needs 30x24"),
        (make_lr(CUP, 4), "another picture"),
        (make_lr(CAT, 4)[::-1, ::-1].copy(), "another picture"),
    ],
)
def test_lr_that_does_not_match_its_hr_is_named(tmp_path, cli, lr, cause):
    save(tmp_path / "set/HR/cat.png", CAT)
    save(tmp_path / "set/LR/cat.png", lr)
    assert_refused(cli("run", "--methods", "bicubic", "--datasets", "set"), "LR/cat.png", "HR/cat.png", cause)


def test_very_noisy_or_darker_lr_is_still_the_same_picture(tmp_path):
    noisy = make_lr(CUP, 4) * 0.7 + np.random.default_rng(0).normal(0, 40, (24, 30, 3))
    save(tmp_path / "set/HR/cup.png", CUP)
    save(tmp_path / "set/LR/cup.png", noisy.clip(0, 255).astype(np.uint8))
    assert bicubic("set").summary["degradation"][0] == "supplied"


def test_exif_rotation_applies_to_lr_and_hr_alike(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    for folder, pixels in (("HR", CAT), ("LR", make_lr(CAT, 4))):
        save(tmp_path / f"upright/{folder}/cat.png", pixels)
        save(tmp_path / f"turned/{folder}/cat.png", np.rot90(pixels).copy(), exif=exif)
    assert bicubic("upright", "turned").summary["fingerprint"].nunique() == 1
