import shutil
import tracemalloc

import pytest

from helpers import assert_refused, bicubic, photo, save
from srbench.images.pixels import read_image

CAT = photo("chelsea", 40, 40)


@pytest.mark.slow
@pytest.mark.usefixtures("standard_data")
def test_bicubic_reproduces_the_reference_scores(fixtures):
    summary = bicubic("set5", "set14", "bsd100", fixtures / "data/DIV2K_valid_10").summary
    assert summary["images"].tolist() == [5, 14, 100, 10]
    assert summary["psnr"].round(2).tolist() == [28.43, 26.09, 25.96, 32.59]
    assert summary["ssim"].round(3).tolist() == [0.811, 0.705, 0.668, 0.891]


@pytest.mark.slow
@pytest.mark.parametrize("scale", [2, 3, 4, 8])
def test_every_copy_of_set5_is_the_same_set(fixtures, monkeypatch, scale):
    runs = []
    for root in ("data", "copies/srcnn", "copies/selfexsr", "copies/basicsr", "data/Set5"):
        monkeypatch.setenv("SRBENCH_DATA", str(fixtures / root))
        runs.append(bicubic("set5", scale=scale))
    assert len({run.summary["fingerprint"][0] for run in runs}) == 1
    assert all(run.images.equals(runs[0].images) for run in runs)
    assert runs[0].images["image"].tolist() == ["baby", "bird", "butterfly", "head", "woman"]


@pytest.mark.slow
def test_a_partial_or_cropped_copy_is_not_set5(fixtures, tmp_path, monkeypatch, cli):
    shutil.copytree(
        fixtures / "copies/basicsr/Set5/GTmod12", tmp_path / "data/Set5", copy_function=shutil.copyfile
    )
    monkeypatch.setenv("SRBENCH_DATA", str(tmp_path / "data"))
    assert_refused(cli("run", "--methods", "bicubic", "--datasets", "set5"), "not the standard Set5", "baby")
    row = bicubic(tmp_path / "data/Set5").summary.iloc[0]
    assert (row["dataset"], round(row["psnr"], 2)) == ("Set5 (folder)", 28.40)


def test_a_mistyped_data_root_does_not_start_a_download(monkeypatch, cli):
    monkeypatch.setenv("SRBENCH_DATA", "nowhere")
    assert_refused(cli("run", "--methods", "bicubic", "--datasets", "set5"), "SRBENCH_DATA is nowhere")


def test_clutter_and_a_wrapping_folder_are_ignored(tmp_path, monkeypatch):
    inner = tmp_path / "my set" / "wrapper"
    save(inner / "café 1.PNG", CAT)
    for clutter in (".DS_Store", "._café 1.PNG", "Thumbs.db", "README.txt"):
        (inner / clutter).write_text("not an image")
    save(tmp_path / "my set/__MACOSX/x.png", CAT)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert bicubic("~/my set/").images[["dataset", "image"]].to_numpy().tolist() == [["my set", "café 1"]]


def test_folders_of_one_name_are_told_apart(tmp_path):
    save(tmp_path / "a/HR/x.png", CAT)
    save(tmp_path / "b/HR/x.png", CAT[::-1].copy())
    summary = bicubic("a/HR", "b/HR").summary
    assert summary["dataset"].tolist() == ["a/HR", "b/HR"]
    assert summary["fingerprint"].is_unique


@pytest.mark.slow
def test_a_limit_labels_the_subset():
    for limit, name in ((2, "sample (first 2)"), (3, "sample")):
        row = bicubic("sample", limit=limit).summary.iloc[0]
        assert (row["dataset"], row["images"]) == (name, limit)


@pytest.mark.slow
def test_a_folder_is_recognised_by_its_pixels(fixtures, tmp_path):
    for index, path in enumerate(sorted((fixtures / "data/Set5/HR").iterdir(), reverse=True)):
        save(tmp_path / f"renamed/{index}.bmp", read_image(path))
    folders = [tmp_path / "renamed", fixtures / "copies/srcnn/Set5", fixtures / "data/Set5"]
    runs = [bicubic(folder) for folder in folders]
    assert all(run.images.equals(runs[0].images) for run in runs)
    assert set(runs[0].images["dataset"]) == {"set5"}
    assert len({run.summary["fingerprint"][0] for run in runs}) == 1

    own_lr = bicubic(fixtures / "copies/selfexsr/Set5")
    assert own_lr.manifest["datasets"]["set5 (own LR)"]["standard"] == "Set5"
    assert own_lr.images["image"].tolist() == runs[0].images["image"].tolist()
    assert own_lr.summary["degradation"][0] == "bicubic"
    assert own_lr.summary["fingerprint"][0] != runs[0].summary["fingerprint"][0]


@pytest.mark.slow
def test_another_crop_a_part_or_a_superset_is_never_the_standard_set(fixtures, tmp_path):
    for path in sorted((fixtures / "data/Set5/HR").iterdir()):
        save(tmp_path / "more" / path.name, read_image(path))
    shutil.copytree(tmp_path / "more", tmp_path / "part", ignore=shutil.ignore_patterns("head.png"))
    save(tmp_path / "more/cat.png", CAT)
    datasets = bicubic("more", "part", fixtures / "copies/basicsr/Set5").manifest["datasets"]
    assert {name: each["standard"] for name, each in datasets.items()} == dict.fromkeys(
        ["more", "part", "Set5 (folder)"]
    )


@pytest.mark.slow
def test_a_named_set_and_a_copy_of_it_keep_their_own_rows(fixtures, standard_data):
    summary = bicubic(fixtures / "copies/srcnn/Set5", "set5").summary
    assert summary["dataset"].tolist() == ["Set5 (folder)", "set5"]


def test_an_incomplete_div2k_is_refused(fixtures, tmp_path, monkeypatch, cli):
    (tmp_path / "DIV2K").mkdir()
    (tmp_path / "DIV2K/DIV2K_valid_HR").symlink_to(fixtures / "data/DIV2K_valid_10")
    monkeypatch.setenv("SRBENCH_DATA", str(tmp_path))
    assert_refused(
        cli("run", "--methods", "bicubic", "--datasets", "div2k"), "incomplete div2k", "0801", "82 more"
    )


def test_other_images_with_the_names_of_div2k_are_refused(tmp_path, monkeypatch, cli):
    for number in range(801, 901):
        save(tmp_path / f"DIV2K_valid_HR/{number:04}.png", CAT)
    monkeypatch.setenv("SRBENCH_DATA", str(tmp_path))
    assert_refused(cli("fetch", "div2k"), "0802.png is not div2k's image")


@pytest.mark.slow
def test_no_more_than_a_few_images_are_held_at_once(tmp_path):
    def peak(count):
        for index in range(count):
            save(tmp_path / f"{count}/{index}.bmp", photo("astronaut", 240, 240, top=index, left=0))
        tracemalloc.start()
        bicubic(str(count))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(2)
    assert peak(100) - peak(20) < 10 * 240 * 240 * 3
