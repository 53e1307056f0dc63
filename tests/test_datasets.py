import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import srbench
from helpers import assert_refused, photo, save
from srbench.datasets.folders import hr_images

CAT = photo("chelsea", 40, 40)


def bicubic(*datasets, **options):
    return srbench.run("bicubic", datasets, speed=False, **options)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        self.server.requests.append(self.path)


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A loopback server for the folder `served`."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=tmp_path / "served"))
    server.requests = []
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("SRBENCH_MIRROR", f"http://127.0.0.1:{server.server_port}")
    yield server
    server.shutdown()
    server.server_close()


@pytest.mark.usefixtures("standard_data")
def test_bicubic_reproduces_the_reference_scores(fixtures):
    summary = bicubic("set5", "set14", fixtures / "data/BSD100", fixtures / "data/DIV2K_valid_10").summary
    assert summary["images"].tolist() == [5, 14, 100, 10]
    assert summary["psnr"].round(2).tolist() == [28.43, 26.09, 25.96, 32.59]
    assert summary["ssim"].round(3).tolist() == [0.811, 0.705, 0.668, 0.891]


@pytest.mark.parametrize("scale", [2, 3, 4, 8])
def test_every_copy_of_set5_is_the_same_set(fixtures, monkeypatch, scale):
    runs = []
    for root in ("data", "copies/srcnn", "copies/selfexsr", "copies/basicsr", "data/Set5"):
        monkeypatch.setenv("SRBENCH_DATA", str(fixtures / root))
        runs.append(bicubic("set5", scale=scale))
    assert len({run.summary["fingerprint"][0] for run in runs}) == 1
    assert all(run.images.equals(runs[0].images) for run in runs)
    assert runs[0].images["image"].tolist() == ["baby", "bird", "butterfly", "head", "woman"]


def test_a_partial_or_cropped_copy_is_not_set5(fixtures, tmp_path, monkeypatch, cli):
    shutil.copytree(
        fixtures / "copies/basicsr/Set5/GTmod12", tmp_path / "data/Set5", copy_function=shutil.copyfile
    )
    monkeypatch.setenv("SRBENCH_DATA", str(tmp_path / "data"))
    assert_refused(cli("run", "--methods", "bicubic", "--datasets", "set5"), "not the standard Set5", "baby")
    row = bicubic(tmp_path / "data/Set5").summary.iloc[0]
    assert (row["dataset"], round(row["psnr"], 2)) == ("Set5 (folder)", 28.40)


def test_downloads_are_verified_cached_and_mended(fixtures, tmp_path, mirror):
    (tmp_path / "served").mkdir()
    (tmp_path / "served/data").symlink_to(fixtures / "copies/selfexsr")
    assert bicubic("set5", "set14").summary["psnr"].round(2).tolist() == [28.43, 26.09]
    assert len(mirror.requests) == 19
    (tmp_path / "cache/datasets/Set5/x4/bird.png").write_bytes(b"damaged")
    assert bicubic("set5").summary["psnr"].round(2).tolist() == [28.43]
    assert mirror.requests[19:] == ["/data/Set5/image_SRF_4/img_002_SRF_4_HR.png"]


def test_a_wrong_checksum_leaves_nothing_in_the_cache(tmp_path, mirror, cli):
    save(tmp_path / "served/data/Set5/image_SRF_4/img_001_SRF_4_HR.png", CAT)
    assert_refused(cli("run", "--methods", "bicubic", "--datasets", "set5"), "checksum", "SRBENCH_DATA")
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_an_unreachable_download_says_where_to_put_the_files(cli):
    assert_refused(cli("run", "--methods", "bicubic", "--datasets", "set5"), "Could not download", "DIR/Set5")


def test_a_mistyped_data_root_does_not_start_a_download(monkeypatch, cli):
    monkeypatch.setenv("SRBENCH_DATA", "nowhere")
    assert_refused(cli("run", "--methods", "bicubic", "--datasets", "set5"), "SRBENCH_DATA is nowhere")


def test_a_folder_as_people_have_it_reads_like_a_clean_one(tmp_path, monkeypatch):
    inner = tmp_path / "my set" / "wrapper"
    save(inner / "café 1.PNG", CAT)
    for clutter in (".DS_Store", "._café 1.PNG", "Thumbs.db", "README.txt"):
        (inner / clutter).write_text("not an image")
    save(tmp_path / "my set/__MACOSX/x.png", CAT)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert bicubic("~/my set/").images[["dataset", "image"]].to_numpy().tolist() == [["my set", "café 1"]]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["HR/a.png", "LR_bicubic/X4/ax4.png"], {"a": "HR/a.png"}),
        (["a_GT.bmp", "b.jpg"], {"a": "a_GT.bmp", "b": "b.jpg"}),
        (["a.png", "ax4.png", "box4.png"], {"a": "a.png", "box4": "box4.png"}),
        (["a_HR.png", "a_LR.png"], {"a": "a_HR.png"}),
    ],
)
def test_only_hr_images_are_scored(tmp_path, files, expected):
    for name in files:
        save(tmp_path / name, CAT)
    assert hr_images(tmp_path) == {name: tmp_path / path for name, path in expected.items()}


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        ([], "holds no images"),
        (["a.png", "a.bmp"], "a.bmp and a.png"),
        (["LR_bicubic/X4/ax4.png"], "looks like LR"),
        (["x/a.png", "y/a.png"], r"several folders \(x, y\)"),
        (["preview.png", "HR/a.png"], "of its own and in HR"),
    ],
)
def test_an_ambiguous_folder_is_refused(tmp_path, files, complaint):
    for name in files:
        save(tmp_path / name, CAT)
    with pytest.raises(srbench.InputError, match=complaint):
        hr_images(tmp_path)


def test_folders_of_one_name_are_told_apart(tmp_path):
    save(tmp_path / "a/HR/x.png", CAT)
    save(tmp_path / "b/HR/x.png", CAT[::-1].copy())
    summary = bicubic("a/HR", "b/HR").summary
    assert summary["dataset"].tolist() == ["a/HR", "b/HR"]
    assert summary["fingerprint"].is_unique


def test_a_limit_labels_the_subset():
    assert bicubic("sample", limit=2).summary[["dataset", "images"]].iloc[0].tolist() == [
        "sample (first 2)",
        2,
    ]
    assert bicubic("sample", limit=3).summary[["dataset", "images"]].iloc[0].tolist() == ["sample", 3]
