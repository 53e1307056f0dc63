"""Hashes of source code: srbench's, a plugin's, and that of a user's model.

Someone's own code is read file by file, along with whatever else of their own it imports. An installed
library is never read. pip's record of its files stands for it.
"""

import ast
import hashlib
import json
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, ModuleType

from srbench.files import STARTED_NS, sha256

HARNESS = "srbench"
# These packages only read and show results, so a change in them cannot change an output or a score.
HARNESS_PARTS_LEFT_OUT = ("cli", "gate", "report", "results")
# The libraries that srbench makes and scores images with, by the names that they are imported under.
HARNESS_LIBRARIES = ("torch", "numpy", "PIL", "scipy", "cv2", "torchmetrics")
CODE_SUFFIXES = {".py", ".so", ".pyd", ".dylib", ".cu", ".cpp"}
INSTALL_FOLDERS = {"site-packages", "dist-packages"}


@dataclass(frozen=True)
class CodeHashes:
    source: str
    """A hash of the own source files. It is the same on every machine that has this code."""
    libraries: str
    """A hash of the installed libraries that the source imports."""
    edited_since_start: bool
    """Whether a file is newer than this process, and so may not be the code that is running."""


def digest(content: object) -> str:
    """The SHA-256 of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()


def harness_code() -> CodeHashes:
    """Hashes the parts of srbench that make and score images."""
    left_out = tuple(f"{HARNESS}/{part}/" for part in HARNESS_PARTS_LEFT_OUT)
    files = {name: path for name, path in _code_files(HARNESS) if not name.startswith(left_out)}
    return _hashes(files, HARNESS_LIBRARIES)


def plugin_code(module: str) -> CodeHashes:
    """Hashes the package that holds a plugin's module, and the other own code that it imports."""
    package = _top_level(module)
    if package == HARNESS:
        return harness_code()
    return _hashes(*_follow_imports([package], plugin=package))


def imports_hash(module: ModuleType) -> str | None:
    """Hashes the user's other code that a module imports or shares a package with, if there is any."""
    file = Path(getattr(module, "__file__", None) or "")
    packages = list(_imported_packages(file))
    if module.__package__:
        packages.append(_top_level(module.__package__))
    files, _ = _follow_imports(packages)
    hashes = sorted(sha256(path) for path in files.values() if path != file)
    return digest(hashes) if hashes else None


def bytecode_hash(members: Iterable[object]) -> str:
    """Hashes the Python functions among these, for code in memory, whose file may be edited or absent."""
    return digest([_bytecode(member.__code__) for member in members if hasattr(member, "__code__")])


def _bytecode(constant: object) -> object:
    """Leaves out file names and line numbers, which change whenever a notebook's cell runs again."""
    if isinstance(constant, CodeType):
        return [constant.co_code.hex(), constant.co_names, [_bytecode(each) for each in constant.co_consts]]
    return sorted(map(repr, constant)) if isinstance(constant, frozenset) else repr(constant)


def installed_releases_hash() -> str:
    """It changes whenever pip installs, upgrades or removes anything."""
    records = [record for folder in sys.path for record in Path(folder).glob("*.dist-info/RECORD")]
    return digest(sorted({(record.parent.name, record.stat().st_mtime_ns) for record in records}))


def is_installed(place: Path) -> bool:
    """Whether a top-level module's file or folder is Python's own, or a copy that pip made."""
    if INSTALL_FOLDERS.intersection(place.parts) or place.is_relative_to(sysconfig.get_path("stdlib")):
        return True
    return _pip_record(place) is not None  # as after `pip install --target`


def _follow_imports(packages: Iterable[str], plugin: str | None = None) -> tuple[dict[str, Path], set[str]]:
    """Returns the own code files that these packages lead to, by name, and the libraries that those import.

    All that was installed together with `plugin` counts as its own code.
    """
    plugin_records = {_pip_record(place) for place in _places(plugin)} - {None} if plugin else set()
    files: dict[str, Path] = {}
    libraries = set()
    waiting = list(packages)
    seen = {HARNESS, "__main__"}
    while waiting:
        package = waiting.pop()
        if package in seen or (package in sys.stdlib_module_names and package != plugin):
            continue
        seen.add(package)
        is_own = package == plugin or any(
            not is_installed(place) or _pip_record(place) in plugin_records for place in _places(package)
        )
        if not is_own:
            libraries.add(package)
            continue
        for name, path in _code_files(package):
            files[name] = path
            waiting += _imported_packages(path)
    return files, libraries


def _hashes(files: dict[str, Path], libraries: Iterable[str]) -> CodeHashes:
    records = {name: [_record_hash(_pip_record(place)) for place in _places(name)] for name in libraries}
    return CodeHashes(
        source=digest({name: sha256(path) for name, path in files.items()}),
        libraries=digest(records),
        edited_since_start=any(path.stat().st_mtime_ns > STARTED_NS for path in files.values()),
    )


def _top_level(module: str) -> str:
    return module.partition(".")[0]


def _places(package: str) -> list[Path]:
    """The file or the folders that a top-level name is imported from. There are none if it is missing."""
    try:
        spec = find_spec(package)
    except (ImportError, ValueError):
        return []
    if spec and spec.submodule_search_locations:
        return [Path(folder) for folder in spec.submodule_search_locations]
    return [Path(str(spec.origin))] if spec and spec.has_location else []


def _code_files(package: str) -> Iterator[tuple[str, Path]]:
    """Each code file of a package, with a name that does not depend on where the package lies."""
    waiting = [(place.name, place) for place in _places(package)]
    while waiting:
        name, path = waiting.pop()
        if path.suffix in CODE_SUFFIXES and path.is_file():
            yield name, path
        elif path.is_dir():
            visible = [child for child in path.iterdir() if not child.name.startswith((".", "__pycache__"))]
            waiting += [(f"{name}/{child.name}", child) for child in visible]


def _imported_packages(path: Path) -> frozenset[str]:
    return _imports_in(path.read_bytes()) if path.suffix == ".py" else frozenset()


@cache
def _imports_in(source: bytes) -> frozenset[str]:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # then nothing can import this file either
        return frozenset()
    modules = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            modules.append(node.module)
    return frozenset(map(_top_level, modules))


@cache
def _pip_record(place: Path) -> Path | None:
    """The RECORD file, beside a top-level module, in which pip lists that module's files."""
    line_start = f"\n{place.name}{'/' if place.is_dir() else ','}".encode()
    records = place.parent.glob("*.dist-info/RECORD")
    # Most releases are named after their module, so those are read first.
    for record in sorted(records, key=lambda each: (not each.parent.name.startswith(f"{place.stem}-"), each)):
        if line_start in b"\n" + record.read_bytes():
            return record
    return None


@cache
def _record_hash(record: Path | None) -> str | None:
    """It covers the files' content, since a team's library is often installed again under one version."""
    if record is None:
        return None
    # The lines for scripts and for pip's own notes depend on the environment's path.
    lines = [line for line in record.read_bytes().splitlines() if line[:2] != b".." and b"-info/" not in line]
    return hashlib.sha256(b"\n".join(lines)).hexdigest()
