"""Downloads an archive of images, and keeps its files in the cache with a hash of each."""

import hashlib
import json
import re
import shutil
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from srbench.downloads import DownloadError, Remote, download, download_lock
from srbench.files import cache_folder, file_hash, sha256, write_json
from srbench.progress import track

HASHES_FILE = "sha256.json"


@dataclass(frozen=True)
class Archive:
    remote: Remote
    members: str
    """A regular expression for the names of the files to unpack. It must match no `..` and no leading slash,
    so that no file can land outside the folder."""
    folder_md5: str | None = None
    """The checksum of the unpacked files, for an archive that has no checksum of its own."""

    @property
    def folder(self) -> Path:
        return cache_folder() / "datasets" / self.remote.path.partition(".")[0]

    def is_unpacked(self) -> bool:
        """Whether every file is in the cache, and unchanged."""
        try:
            hashes = json.loads((self.folder / HASHES_FILE).read_bytes())
            return all(sha256(self.folder / name) == expected for name, expected in hashes.items())
        except (FileNotFoundError, ValueError):
            return False

    def fetch(self) -> Path:
        """Returns the folder of unpacked files, after downloading them if they are missing or damaged."""
        with download_lock(self.folder.name):
            if not self.is_unpacked():
                packed = self.folder.parent / self.remote.path
                if not self.remote.is_at(packed):
                    with track(f"downloading {packed.name}") as show:
                        download(self.remote, packed, lambda share: show(share, ""))
                self._unpack(packed)
        return self.folder

    def _unpack(self, packed: Path) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        try:
            files = self._extract(packed)
        except (tarfile.TarError, zipfile.BadZipFile, EOFError):
            files = {}
        packed.unlink()
        if not files or (self.folder_md5 is not None and self.folder_md5 != folder_md5(files.values())):
            shutil.rmtree(self.folder, ignore_errors=True)
            raise DownloadError(f"{self.remote.url} (wrong checksum of its images; discarded)")
        # Written last, because this file marks the folder as complete.
        write_json(self.folder / HASHES_FILE, {name: sha256(path) for name, path in files.items()})

    def _extract(self, packed: Path) -> dict[str, Path]:
        files = {}
        for name, member in _members(packed):
            if re.fullmatch(self.members, name):
                path = self.folder / name
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as file:
                    shutil.copyfileobj(member, file)
                files[name] = path
        return files


def folder_md5(files: Iterable[Path]) -> str:
    """The md5 of the files' md5s in name order, which is how deepinv publishes a set's checksum."""
    joined = "".join(file_hash(path, "md5") for path in sorted(files, key=lambda path: path.name))
    return hashlib.md5(joined.encode(), usedforsecurity=False).hexdigest()


def _members(packed: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """The name and content of each regular file in the archive. Links are never followed."""
    if packed.suffix == ".zip":
        with zipfile.ZipFile(packed) as zipped:
            for name in zipped.namelist():
                with zipped.open(name) as opened:
                    yield name, opened
        return
    with tarfile.open(packed) as tar:
        for member in tar:
            if member.isfile() and (file := tar.extractfile(member)):
                yield member.name.removeprefix("./"), file
