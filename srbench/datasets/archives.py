"""Downloads an archive of images into the cache, and keeps it there unpacked and verified."""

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

from srbench.downloads import DownloadError, Remote, download, exclusively
from srbench.files import cache_folder, file_hash, sha256, write_json
from srbench.progress import track

HASHES = "sha256.json"


@dataclass(frozen=True)
class Archive:
    remote: Remote
    members: str
    """A pattern for the files to keep. It admits no `..` and no leading slash, so none can land elsewhere."""
    folder_md5: str | None = None

    @property
    def folder(self) -> Path:
        return cache_folder() / "datasets" / self.remote.path.partition(".")[0]

    def is_unpacked(self) -> bool:
        try:
            hashes = json.loads((self.folder / HASHES).read_bytes())
            return all(sha256(self.folder / name) == expected for name, expected in hashes.items())
        except (FileNotFoundError, ValueError):
            return False

    def fetch(self) -> Path:
        with exclusively(self.folder.name):
            if not self.is_unpacked():
                packed = self.folder.parent / self.remote.path
                if not self.remote.is_at(packed):
                    with track(f"downloading {packed.name}") as show:
                        download(self.remote, packed, lambda share: show(share, ""))
                self._unpack(packed)
        return self.folder

    def _unpack(self, packed: Path) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        files = {}
        try:
            for name, member in _members(packed):
                if re.fullmatch(self.members, name):
                    files[name] = self.folder / name
                    files[name].parent.mkdir(parents=True, exist_ok=True)
                    with files[name].open("wb") as file:
                        shutil.copyfileobj(member, file)
        except (tarfile.TarError, zipfile.BadZipFile, EOFError):
            files.clear()
        packed.unlink()
        if not files or self.folder_md5 not in (None, folder_md5(files.values())):
            shutil.rmtree(self.folder, ignore_errors=True)
            raise DownloadError(f"{self.remote.url} (wrong checksum of its images; discarded)")
        # Written last: it is what marks the folder as whole.
        write_json(self.folder / HASHES, {name: sha256(path) for name, path in files.items()})


def folder_md5(files: Iterable[Path]) -> str:
    """The md5 of the files' md5s in name order, which is how deepinv publishes a set's checksum."""
    joined = "".join(file_hash(path, "md5") for path in sorted(files, key=lambda path: path.name))
    return hashlib.md5(joined.encode(), usedforsecurity=False).hexdigest()


def _members(packed: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """Regular files only, so no link is ever followed."""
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
