"""Notes which files a loader reads, through Python's audit events."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from srbench.cache.code import is_installed

# safetensors opens files outside Python, so the toolkit reports what it has read.
TENSORS_EVENT = "srbench.read_tensors"
SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/share/", "/usr/lib/")


@dataclass
class Reads:
    opened: set[str] = field(default_factory=set)
    tensors: list[dict[str, Any]] = field(default_factory=list)

    @property
    def files(self) -> list[Path]:
        """Those that are no part of Python or of an installed library."""
        paths = {
            Path(_source(name)).absolute() for name in self.opened if not name.startswith(SYSTEM_FOLDERS)
        }
        return sorted(path for path in paths if path.is_file() and not is_installed(path))


_current: ContextVar[Reads | None] = ContextVar("reads", default=None)


@contextmanager
def watching() -> Iterator[Reads]:
    _listen()
    token = _current.set(reads := Reads())
    try:
        yield reads
    finally:
        _current.reset(token)


@cache
def _listen() -> None:
    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", TENSORS_EVENT) or (reads := _current.get()) is None:
            return
        if event == TENSORS_EVENT:
            reads.tensors.append(arguments[0])
        elif not isinstance(arguments[0], int) and not arguments[2] & (os.O_WRONLY | os.O_CREAT):
            reads.opened.add(os.fsdecode(arguments[0]))

    sys.addaudithook(hear)


def _source(name: str) -> str:
    try:
        return source_from_cache(name) if name.endswith(".pyc") else name
    except ValueError:
        return name
