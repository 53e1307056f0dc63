"""Where srbench keeps files, and how it writes them so that none is ever seen half written."""

import hashlib
import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from platformdirs import user_cache_path

from srbench.errors import InputError

# Set as srbench is imported. A source file that is newer may not be the code that is running.
STARTED_NS = time.time_ns()
# Drafts that a killed process left behind, and what file managers drop into any folder they show.
CLUTTER = re.compile(r"\..+\.[0-9a-f]{32}\.part|\.DS_Store|\._.*|Thumbs\.db|desktop\.ini")
UNSAFE_IN_FILE_NAMES = re.compile(r'[\x00-\x1f<>:"/\\|?*%]|^\.|[. ]$')


def safe_name(name: str) -> str:
    """Any text as a file name that every system takes."""
    return UNSAFE_IN_FILE_NAMES.sub(lambda match: f"%{ord(match[0]):02X}", name)


def user_path(path: str | Path) -> Path:
    """Expands `~`. Path.expanduser would raise on a name that only starts with one."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def cache_folder() -> Path:
    return user_path(os.environ.get("SRBENCH_CACHE") or user_cache_path("srbench"))


@contextmanager
def atomic(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yields a draft to write to. It replaces `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:64]}.{uuid4().hex}.part")
    try:
        yield draft
        if durable:
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        error.filename = error.filename or str(path)  # a failed write names no file
        raise
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, content: Any) -> None:
    with atomic(path) as draft:
        draft.write_text(
            json.dumps(content, indent=2, ensure_ascii=False, default=str) + "\n", "utf-8", "backslashreplace"
        )


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}.") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} is damaged: it does not hold a JSON object.")
    return content


def file_hash(path: Path, algorithm: str) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def sha256(path: Path) -> str:
    return file_hash(path, "sha256")


def refuse_foreign_files(folder: Path, marker: str, ours: set[str]) -> None:
    """Refuses an output folder unless it is new, empty, or holds `marker` and only names in `ours`."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a new or empty folder.")
    present = {path.name for path in folder.iterdir() if not CLUTTER.fullmatch(path.name)}
    if foreign := present - {marker, *ours} if marker in present else present:
        raise InputError(
            f"{folder} holds files that this command did not write, such as {min(foreign)}. "
            "Give --out a new or empty folder."
        )
