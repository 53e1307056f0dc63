import hashlib
import io
import subprocess
import sys
import tarfile
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import srbench
from helpers import assert_refused, bicubic, photo, save
from srbench.datasets import sources
from srbench.datasets.archives import folder_md5
from srbench.images.pixels import read_image
from srbench.images.resize import make_lr


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").removesuffix("-"))
        server.requests.append((self.path, start))
        if (body := server.files.get(self.path)) is None:
            return self.send_error(404)
        if not server.supports_ranges:
            start = 0
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(body) - start))
        self.end_headers()
        return self.wfile.write(body[start : server.cut_at])

    def log_message(self, *args):
        pass


@pytest.fixture
def mirror(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.files = {}
    server.requests = []
    server.cut_at = None  # the byte at which a response breaks off
    server.supports_ranges = True
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("SRBENCH_MIRROR", f"http://127.0.0.1:{server.server_port}")
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def selfexsr(mirror, fixtures):
    root = fixtures / "copies/selfexsr"
    mirror.files |= {
        f"/data/{path.relative_to(root).as_posix()}": path.read_bytes() for path in root.rglob("*_4_HR.png")
    }
    return mirror


def cached(tmp_path):
    return [path for path in (tmp_path / "cache/datasets").rglob("*") if path.is_file()]


def tar_of(files, mode="w:gz"):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def zip_of(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


@pytest.fixture
def serve(mirror, tmp_path, monkeypatch):
    """Serves a named set's archive with stand-in images, and expects that archive's checksum."""

    def serve_set(name, extra=()):
        numbered = sources.NUMBERED[name]
        archive = numbered.archive
        names = numbered.names[:12]
        paths = [
            save(tmp_path / f"source/{n}.png", photo("coffee", 96, 96, top=i)) for i, n in enumerate(names)
        ]
        files = {f"{numbered.folder}/{path.name}": path.read_bytes() for path in paths}
        files |= dict.fromkeys(extra, b"x")
        if archive.folder_md5:
            packed = tar_of(files)
            archive = replace(archive, folder_md5=folder_md5(paths))
        else:
            packed = zip_of(files)
            checksum = f"sha256:{hashlib.sha256(packed).hexdigest()}"
            archive = replace(archive, remote=replace(archive.remote, checksum=checksum))
        monkeypatch.setitem(
            sources.NUMBERED, name, replace(numbered, names=names, archive=archive, listed_as=None)
        )
        mirror.files[f"/{archive.remote.path}"] = packed
        return names

    return serve_set


@pytest.mark.slow
def test_downloads_are_verified_cached_and_repaired(tmp_path, selfexsr):
    assert bicubic("set5", "set14").summary["psnr"].round(2).tolist() == [28.43, 26.09]
    assert len(selfexsr.requests) == 19
    (tmp_path / "cache/datasets/Set5/x4/bird.png").write_bytes(b"damaged")
    assert bicubic("set5").summary["psnr"].round(2).tolist() == [28.43]
    assert selfexsr.requests[19:] == [("/data/Set5/image_SRF_4/img_002_SRF_4_HR.png", 0)]


@pytest.mark.slow
def test_a_saved_web_page_is_discarded_and_the_next_source_is_tried(fixtures, mirror, monkeypatch):
    mirror.files["/data/Set5/image_SRF_4/img_001_SRF_4_HR.png"] = b"<html>Sign in</html>"
    files = {
        f"benchmark/Set5/HR/{path.name}": path.read_bytes() for path in (fixtures / "data/Set5/HR").iterdir()
    }
    mirror.files["/benchmark.tar"] = packed = tar_of(files, "w")
    remote = replace(sources.BENCHMARK.remote, checksum=f"md5:{hashlib.md5(packed).hexdigest()}")
    monkeypatch.setattr(sources, "BENCHMARK", replace(sources.BENCHMARK, remote=remote))
    assert [bicubic("set5", scale=scale).summary["psnr"].round(2)[0] for scale in (4, 2)] == [28.43, 33.68]
    assert len(mirror.requests) == 2


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("urban100", "/data/Urban100/image_SRF_4/img_001_SRF_4_HR.png"),
        ("div2k", "/DIV2K_valid_HR.zip"),
        ("pirm", "/PIRM_valid_HR.tar.gz"),
    ],
)
@pytest.mark.parametrize(
    "content", [b"<html>", tar_of({"PIRM_valid_HR/1.png": b"x"})], ids=["page", "other archive"]
)
def test_a_wrong_checksum_leaves_nothing_in_the_cache(tmp_path, mirror, cli, name, path, content):
    mirror.files[path] = content
    result = cli("fetch", name)
    assert result.exit_code == 2
    assert "wrong checksum" in result.stderr
    assert "SRBENCH_DATA=DIR" in result.stderr
    assert not cached(tmp_path)


def test_an_unreachable_download_names_each_source_and_where_to_put_the_files(cli):
    assert_refused(cli("fetch", "bsd100"), "img_001_SRF_4_HR.png", "benchmark.tar", "DIR/BSD100")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["div2k", "div2k-train", "pirm", "pirm-test"])
def test_an_archive_is_fetched_once_and_none_of_it_leaves_its_folder(tmp_path, mirror, serve, cli, name):
    folder = sources.NUMBERED[name].folder
    names = serve(
        name, extra=["../escaped.png", f"{folder}/../../../escaped.png", str(tmp_path / "escaped.png")]
    )
    assert cli("fetch", name).stdout.strip() == str(tmp_path / "cache/datasets" / folder / folder)
    assert bicubic(name).images["image"].tolist() == names
    assert len(mirror.requests) == 1
    assert not list(tmp_path.rglob("escaped.png"))
    assert len(cached(tmp_path)) == len(names) + 1

    cached(tmp_path)[-1].write_bytes(b"damaged")
    assert bicubic(name).summary["status"][0] == "ok"
    assert len(mirror.requests) == 2


@pytest.mark.parametrize("ranges", [True, False])
def test_an_interrupted_download_continues(mirror, serve, ranges):
    serve("div2k")
    mirror.cut_at = 140_000
    mirror.supports_ranges = ranges
    with pytest.raises(srbench.InputError, match="Could not download"):
        srbench.fetch("div2k")
    mirror.cut_at = None
    assert len(list(srbench.fetch("div2k")[0].iterdir())) == 12
    assert [start > 100_000 for _, start in mirror.requests] == [False, True]


@pytest.mark.slow
def test_two_fetches_at_once_download_each_file_once(selfexsr, tmp_path):
    command = [sys.executable, "-m", "srbench", "fetch", "set14"]
    processes = [
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) for _ in range(2)
    ]
    assert [process.wait(120) for process in processes] == [0, 0]
    assert len(selfexsr.requests) == len(cached(tmp_path)) == 14


def test_the_folder_checksum_equals_that_of_deepinv(fixtures):
    assert (
        folder_md5((fixtures / "copies/basicsr/Set5/original").iterdir())
        == "e128ede786dabb7ebeee99e5fa1ad985"
    )


def test_the_niqe_model_is_downloaded_and_verified(fixtures, mirror, cli):
    words = ["run", "--methods", "bicubic", "--metrics", "niqe", "--limit", "1", "--no-speed"]
    assert_refused(cli(*words), "HTTP 404", "Save that file as")
    mirror.files["/niqe_pris_params.npz"] = (fixtures / "oracles/niqe/niqe_pris_params.npz").read_bytes()
    assert "NIQE" in cli(*words).stdout


def test_lr_is_written_out_and_nothing_else_is_overwritten(photos, tmp_path, cli):
    assert cli("fetch", photos, "--lr", "lr", "--scale", "2").stdout.strip() == "lr/photos"
    written = read_image(tmp_path / "lr/photos/cup.png")
    assert (written == make_lr(read_image(photos / "cup.png"), 2)).all()
    assert_refused(
        cli("fetch", photos, "--lr", "lr", "--scale", "2", "--degradation", "noise"),
        "holds a different image",
    )
    assert_refused(cli("fetch", photos, "--lr", tmp_path), "holds a different image")
