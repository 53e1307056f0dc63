"""Downloads that are verified, continue after an interruption, and are safe for two runs at once."""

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
    """One source failed. The message is a clause that names it and says why."""


@dataclass(frozen=True)
class Remote:
    base: str
    path: str
    checksum: str | None
    """As `sha256:HEX` or `md5:HEX`. None where the caller checks what the file holds."""

    @property
    def url(self) -> str:
        return f"{(os.environ.get('SRBENCH_MIRROR') or self.base).rstrip('/')}/{self.path}"

    def is_at(self, path: Path) -> bool:
        algorithm, _, expected = (self.checksum or "").partition(":")
        return path.is_file() and (not expected or file_hash(path, algorithm) == expected)


@contextmanager
def exclusively(name: str) -> Iterator[None]:
    """Holds off any other process that wants the same download. A killed one leaves no stale lock."""
    lock = FileLock(cache_folder() / "locks" / f"{name}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for another srbench that is downloading %s.", name)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def download(remote: Remote, path: Path, on_progress: Callable[[float], None] = lambda share: None) -> None:
    """Call it under `exclusively`. Only a verified file ever has the name `path`."""
    import requests

    part = path.with_name(f".{path.name}.part")
    part.parent.mkdir(parents=True, exist_ok=True)
    try:
        resumed = part.exists()
        _append(remote.url, part, on_progress)
        if resumed and not remote.is_at(part):  # the earlier bytes may be the bad ones
            part.unlink()
            _append(remote.url, part, on_progress)
    except requests.RequestException as error:
        status = error.response.status_code if error.response is not None else None
        raise DownloadError(
            f"{remote.url} ({f'HTTP {status}' if status else type(error).__name__})"
        ) from error
    if not remote.is_at(part):
        part.unlink()
        raise DownloadError(f"{remote.url} (wrong checksum; discarded)")
    part.replace(path)


def _append(url: str, part: Path, on_progress: Callable[[float], None]) -> None:
    import requests

    held = part.stat().st_size if part.exists() else 0
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={held}-"} if held else {})
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_S) as response:
        if held and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        response.raise_for_status()
        with part.open("ab" if response.status_code == HTTPStatus.PARTIAL_CONTENT else "wb") as file:
            total = file.tell() + int(response.headers.get("Content-Length", 0))
            for chunk in response.iter_content(CHUNK_BYTES):
                file.write(chunk)
                on_progress(file.tell() / total if total >= file.tell() else 0)
