"""The cache's entries on disk. Each has a checksum, and any number of runs may share them."""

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

# In the order in which they are removed when the cache is full. A fit takes the longest to make again.
SECTIONS = ("outputs", "scores", "fits")
DEFAULT_LIMIT_GB = 10
# A file takes at least this much of the disk.
BLOCK_BYTES = 4096
CHECKSUM_BYTES = 4
# The share of the limit that may be written between two prunings.
PRUNE_AFTER_SHARE = 0.05


class Store:
    def __init__(self) -> None:
        self.folder = cache_folder() / "work"
        self.limit = _limit_bytes()
        self.bytes_since_pruning = 0
        self.writable = True

    def get(self, section: str, key: str) -> memoryview | None:
        """None where the entry is absent or damaged."""
        path = self._path(section, key)
        try:
            content = memoryview(path.read_bytes())
        except OSError:
            return None
        checksum, payload = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
        if checksum != _checksum(key, payload):
            log.debug("%s is damaged, and is computed again.", path)
            return None
        with suppress(OSError):
            os.utime(path)  # marks it as recently used
        return payload

    def put(self, section: str, key: str, *parts: bytes | memoryview) -> None:
        if not self.writable:
            return
        try:
            # It is not synced to disk, since the checksum finds whatever a crash leaves behind.
            with atomic(self._path(section, key), durable=False) as draft, draft.open("wb") as file:
                file.writelines([_checksum(key, *parts), *parts])
                self.bytes_since_pruning += max(file.tell(), BLOCK_BYTES)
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
                "%s cannot be written (%s), so this run's work is not cached.", self.folder, error.strerror
            )
        if self.bytes_since_pruning > PRUNE_AFTER_SHARE * self.limit:
            self.prune()

    def prune(self) -> None:
        """Removes the least recently used entries until the rest fit the limit."""
        self.bytes_since_pruning = 0
        entries = [entry for section in SECTIONS for entry in sorted(self._entries(section))]
        excess = sum(size for _, size, _ in entries) - self.limit
        for _, size, path in entries:
            if excess <= 0:
                return
            with suppress(OSError):
                Path(path).unlink()
            excess -= size

    def usage(self) -> dict[str, tuple[int, int]]:
        """How many entries and bytes each section has."""
        sizes = {section: [size for _, size, _ in self._entries(section)] for section in SECTIONS}
        return {section: (len(each), sum(each)) for section, each in sizes.items()}

    def clear(self) -> None:
        for section in SECTIONS:
            with suppress(FileNotFoundError):
                shutil.rmtree(self.folder / section)

    def _path(self, section: str, key: str) -> Path:
        return self.folder / section / key

    def _entries(self, section: str) -> Iterator[tuple[float, int, str]]:
        """Each file's time of last use, size and path. It includes half-written files of a killed run."""
        with suppress(OSError), os.scandir(self.folder / section) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    status = entry.stat()
                    yield status.st_mtime, max(status.st_size, BLOCK_BYTES), entry.path


def _checksum(key: str, *parts: bytes | memoryview) -> bytes:
    value = zlib.crc32(key.encode())
    for part in parts:
        value = zlib.crc32(part, value)
    return value.to_bytes(CHECKSUM_BYTES)


def _limit_bytes() -> float:
    text = os.environ.get("SRBENCH_CACHE_GB") or str(DEFAULT_LIMIT_GB)
    with suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text) * 1e9
    raise InputError(f"SRBENCH_CACHE_GB is {text!r}. Set it to a number of gigabytes, such as 10.")
