"""Downloads that are checked against a checksum, resume if interrupted, and can be shared by two runs."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from filelock import FileLock, Timeout

from srbench.files import cache_folder, file_hash

log = logging.getLogger(__name__)

TIMEOUT_S = 30
CHUNK_BYTES = 1 << 16


class DownloadError(Exception):
    """A download failed. The message reads `URL (reason)`, so that it fits into a longer sentence."""


@dataclass(frozen=True)
class Remote:
    """A file to download, from `base`/`path`. SRBENCH_MIRROR replaces `base` if it is set."""

    base: str
    path: str
    checksum: str | None
    """`sha256:HEX` or `md5:HEX`. It is None if the caller checks the content in another way."""

    @property
    def url(self) -> str:
        return f"{(os.environ.get('SRBENCH_MIRROR') or self.base).rstrip('/')}/{self.path}"

    def is_at(self, path: Path) -> bool:
        """Whether `path` is a file with the expected checksum."""
        algorithm, _, expected = (self.checksum or "").partition(":")
        return path.is_file() and (not expected or file_hash(path, algorithm) == expected)


@contextmanager
def download_lock(name: str) -> Iterator[None]:
    """Makes other processes that want the same download wait. A killed process leaves no stale lock."""
    lock = FileLock(cache_folder() / "locks" / f"{name}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for another srbench process that is downloading %s.", name)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def download(remote: Remote, path: Path, on_progress: Callable[[float], None] = lambda share: None) -> None:
    """Downloads to a temporary file, and moves it to `path` once it is verified. Hold `download_lock`."""
    import requests

    part = path.with_name(f".{path.name}.part")
    part.parent.mkdir(parents=True, exist_ok=True)
    try:
        resumed = part.exists()
        _append(remote.url, part, on_progress)
        if resumed and not remote.is_at(part):  # the damage may be in the earlier part, so start again
            part.unlink()
            _append(remote.url, part, on_progress)
    except requests.RequestException as error:
        reason = type(error).__name__
        if error.response is not None and error.response.status_code:
            reason = f"HTTP {error.response.status_code}"
        raise DownloadError(f"{remote.url} ({reason})") from error
    if not remote.is_at(part):
        part.unlink()
        raise DownloadError(f"{remote.url} (wrong checksum; discarded)")
    part.replace(path)


def _append(url: str, part: Path, on_progress: Callable[[float], None]) -> None:
    """Adds the missing bytes to `part`, or rewrites it if the server can only send the whole file."""
    import requests

    saved_bytes = part.stat().st_size if part.exists() else 0
    headers = {"Accept-Encoding": "identity"}
    if saved_bytes:
        headers["Range"] = f"bytes={saved_bytes}-"
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_S) as response:
        if saved_bytes and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # no bytes are missing
        response.raise_for_status()
        mode = "ab" if response.status_code == HTTPStatus.PARTIAL_CONTENT else "wb"
        with part.open(mode) as file:
            total = file.tell() + int(response.headers.get("Content-Length", 0))
            for chunk in response.iter_content(CHUNK_BYTES):
                file.write(chunk)
                on_progress(file.tell() / total if total >= file.tell() else 0)
