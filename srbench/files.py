"""File helpers: the cache folder, safe names, hashes, and writes that never leave half a file."""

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

# When srbench was imported. A source file that changed later may differ from the code that is running.
STARTED_NS = time.time_ns()
# Temporary files that a killed process left behind, and the files that file managers add to folders.
CLUTTER = re.compile(r"\..+\.[0-9a-f]{32}\.part|\.DS_Store|\._.*|Thumbs\.db|desktop\.ini")
UNSAFE_IN_FILE_NAMES = re.compile(r'[\x00-\x1f<>:"/\\|?*%]|^\.|[. ]$')


def safe_name(name: str) -> str:
    """Turns any text into a file name that is valid on every system, by writing unsafe characters as %XX."""
    return UNSAFE_IN_FILE_NAMES.sub(lambda match: f"%{ord(match[0]):02X}", name)


def user_path(path: str | Path) -> Path:
    """Expands `~`. Unlike `Path.expanduser`, it accepts a name such as `~notes` that is no home folder."""
    try:
        return Path(os.path.expanduser(path))  # noqa: PTH111
    except ValueError:  # the text after `~` has characters that no user name can have
        return Path(path)


def cache_folder() -> Path:
    return user_path(os.environ.get("SRBENCH_CACHE") or user_cache_path("srbench"))


@contextmanager
def atomic(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yields a temporary path to write to, which replaces `path` only if the block finishes.

    With `durable`, the content is flushed to the disk first, so that it survives a power cut.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:64]}.{uuid4().hex}.part")
    try:
        yield draft
        if durable:
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        error.filename = error.filename or str(path)  # the error of a failed write has no file name
        raise
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, content: Any) -> None:
    text = json.dumps(content, indent=2, ensure_ascii=False, default=str) + "\n"
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")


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


def require_own_folder(folder: Path, marker: str, ours: set[str]) -> None:
    """Raises `InputError` if writing to the folder could overwrite someone else's files.

    The folder may be new or empty. Otherwise it must hold `marker`, and besides it only names in `ours`.
    """
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a new or empty folder.")
    present = {path.name for path in folder.iterdir() if not CLUTTER.fullmatch(path.name)}
    foreign = present - {marker, *ours} if marker in present else present
    if foreign:
        raise InputError(
            f"{folder} holds files that this command did not write, such as {min(foreign)}. "
            "Give --out a new or empty folder."
        )
