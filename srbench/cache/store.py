"""Entries on disk, each checked when it is read. Any number of runs may share them."""

import errno
import logging
import math
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from srbench.errors import InputError, RunStoppedError
from srbench.files import atomic, cache_folder

log = logging.getLogger(__name__)

# In the order that they are given up: a fit takes the longest to make again.
KINDS = ("outputs", "scores", "fits")
DEFAULT_LIMIT_GB = 10
BLOCK_BYTES = 4096
# The share of the limit that may be written between two prunings.
SLACK = 0.05


class Store:
    def __init__(self) -> None:
        self.folder, self.limit = cache_folder() / "work", _limit_bytes()
        self.unpruned, self.writable = 0, True

    def get(self, kind: str, key: str) -> memoryview | None:
        """None where the entry is absent or damaged."""
        path = self._path(kind, key)
        try:
            content = memoryview(path.read_bytes())
        except OSError:
            return None
        if content[:4] != _checksum(key, content[4:]):
            log.debug("%s is damaged, and is computed again.", path)
            return None
        with suppress(OSError):
            os.utime(path)  # marks it as recently used
        return content[4:]

    def put(self, kind: str, key: str, *parts: bytes | memoryview) -> None:
        if not self.writable:
            return
        try:
            # Not synced: the checksum finds whatever a crash leaves.
            with atomic(self._path(kind, key), durable=False) as draft, draft.open("wb") as file:
                file.writelines([_checksum(key, *parts), *parts])
                self.unpruned += max(file.tell(), BLOCK_BYTES)
        except FileNotFoundError:
            return  # another process is clearing the cache
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise RunStoppedError(
                    f"The disk that holds {self.folder} is full. Free some space, or set SRBENCH_CACHE, and "
                    "repeat the command to continue; or add --no-cache."
                ) from error
            self.writable = False
            log.warning(
                "%s cannot be written (%s), so this run's work is not kept.", self.folder, error.strerror
            )
        if self.unpruned > SLACK * self.limit:
            self.prune()

    def prune(self) -> None:
        """Removes the least recently used entries until the rest fit the limit."""
        self.unpruned = 0
        entries = [entry for kind in KINDS for entry in sorted(self._entries(kind))]
        excess = sum(size for _, size, _ in entries) - self.limit
        for _, size, path in entries:
            if excess <= 0:
                return
            with suppress(OSError):
                Path(path).unlink()
            excess -= size

    def usage(self) -> dict[str, tuple[int, int]]:
        """Each kind's entries and bytes."""
        sizes = {kind: [size for _, size, _ in self._entries(kind)] for kind in KINDS}
        return {kind: (len(each), sum(each)) for kind, each in sizes.items()}

    def clear(self) -> None:
        for kind in KINDS:
            with suppress(FileNotFoundError):
                shutil.rmtree(self.folder / kind)

    def _path(self, kind: str, key: str) -> Path:
        return self.folder / kind / key

    def _entries(self, kind: str) -> Iterator[tuple[float, int, str]]:
        """The time of last use, size and path. Drafts that a killed run left count too, and so go in time."""
        with suppress(OSError), os.scandir(self.folder / kind) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    status = entry.stat()
                    yield status.st_mtime, max(status.st_size, BLOCK_BYTES), entry.path


def _checksum(key: str, *parts: bytes | memoryview) -> bytes:
    value = zlib.crc32(key.encode())
    for part in parts:
        value = zlib.crc32(part, value)
    return value.to_bytes(4)


def _limit_bytes() -> float:
    text = os.environ.get("SRBENCH_CACHE_GB") or str(DEFAULT_LIMIT_GB)
    with suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text) * 1e9
    raise InputError(f"SRBENCH_CACHE_GB is {text!r}. Set it to a number of gigabytes, such as 10.")
