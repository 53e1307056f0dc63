"""Hashes the code behind some modules: their own source, all that they import, and the libraries."""

import ast
import hashlib
import json
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from srbench.files import STARTED_NS, sha256

HARNESS, HARNESS_RELEASE = "srbench", "srbench-harness"
# Those of the harness's libraries that take part in making or scoring an image.
HARNESS_LIBRARIES = ("torch", "numpy", "pillow", "scipy", "opencv-python-headless", "torchmetrics")
CODE_SUFFIXES = {".py", ".so", ".pyd", ".dylib", ".cu", ".cpp"}
INSTALL_FOLDERS = {"site-packages", "dist-packages"}


@dataclass(frozen=True)
class Code:
    sources: str
    """Of the plugins' and the harness's own files, which two machines must agree on."""
    libraries: str
    doubt: str | None
    """Why these hashes may not describe the code that is running."""
    stale: bool
    """Whether a file has changed since this process started."""
    files: frozenset[Path]


def code_behind(plugins: Iterable[str], modules: Iterable[str] = ()) -> Code:
    """A plugin is always read file by file. So is any other module, unless pip installed a copy of it."""
    own = {HARNESS, *(plugin.partition(".")[0] for plugin in plugins)}
    queue, seen = [*own, *(name.partition(".")[0] for name in modules)], set()
    sources, releases, doubts, files = {}, set(HARNESS_LIBRARIES), [], set()
    while queue:
        if (name := queue.pop()) in seen or (name in sys.stdlib_module_names and name not in own):
            continue
        seen.add(name)
        if name == "__main__":
            doubts.append("it uses code from the main script")
            continue
        releases.update(owners := _installed_as(name) if name != HARNESS else [])
        if name in own or not owners:
            for label, path in _files_of(name, with_data=name in own):
                sources[label] = sha256(path)
                files.add(path)
                queue += _imports(path) if path.suffix == ".py" and name != HARNESS else []
    releases.discard(HARNESS_RELEASE)
    records = {name: _record(name) for name in _with_requirements(releases)}
    doubts += [
        f"{name} is an editable install" for name in records if _is_editable(name) and name not in seen
    ]
    stale = any(path.stat().st_mtime_ns > STARTED_NS for path in files if path.suffix in CODE_SUFFIXES)
    doubts += ["its code changed after srbench started"] * stale
    return Code(
        digest(sources), digest([sys.version, records]), next(iter(doubts), None), stale, frozenset(files)
    )


def imports_hash(module: ModuleType) -> str | None:
    """Of the user's own code that a module imports, at any depth, and of its package. None if it has none."""
    file, (harness,) = Path(module.__file__ or ""), _places(HARNESS)
    names = [*filter(None, [module.__package__]), *(_imports(file) if file.suffix == ".py" else ())]
    own = [path for path in code_behind([], names).files if path != file and not path.is_relative_to(harness)]
    return digest(sorted(map(sha256, own))) if own else None


def digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()


def is_installed(path: Path) -> bool:
    """Whether the file is Python's own, or one that pip copied."""
    return bool(INSTALL_FOLDERS.intersection(path.parts)) or path.is_relative_to(sysconfig.get_path("stdlib"))


def _places(name: str) -> list[Path]:
    try:
        spec = find_spec(name)
    except (ImportError, ValueError):
        return []
    if spec is None:  # an optional import
        return []
    places = spec.submodule_search_locations or ([str(spec.origin)] if spec.has_location else [])
    return list(map(Path, places))


def _files_of(name: str, *, with_data: bool) -> Iterator[tuple[str, Path]]:
    def below(path: Path, label: str) -> Iterator[tuple[str, Path]]:
        if path.is_dir():
            for child in path.iterdir():
                if not child.name.startswith((".", "__pycache__")):
                    yield from below(child, f"{label}/{child.name}")
        elif (with_data or path.suffix in CODE_SUFFIXES) and path.is_file():
            yield label, path

    for place in _places(name):
        yield from below(place, place.name)


def _imports(path: Path) -> Iterator[str]:
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):  # then nothing can import it
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


@cache
def _installed_as(name: str) -> list[str]:
    """The releases that pip copied this module from."""
    if not (places := _places(name)) or not all(map(is_installed, places)):
        return []
    return [name] if _release(name) else _owners().get(name, [])


@cache
def _owners() -> dict[str, list[str]]:
    return dict(metadata.packages_distributions())


@cache
def _release(name: str) -> metadata.Distribution | None:
    return next(iter(metadata.distributions(name=name)), None)


def _with_requirements(names: set[str]) -> set[str]:
    """The harness's own libraries are stable releases, so only others' requirements are followed."""
    found, queue = set(names), list(names - set(HARNESS_LIBRARIES))
    while queue:
        for requirement in ((release := _release(queue.pop())) and release.requires) or []:
            name = re.split(r"[^\w.-]", requirement)[0]
            if "extra ==" not in requirement and name not in (*found, HARNESS_RELEASE):
                found.add(name)
                queue.append(name)
    return found


@cache
def _record(name: str) -> str | None:
    """By content, since a team's own library is often installed again under one version."""
    if not (release := _release(name)):
        return None
    lines = (release.read_text("RECORD") or "").splitlines()
    # Scripts and installation notes name the environment's own path.
    return digest([release.version, [line for line in lines if line[:2] != ".." and "-info/" not in line]])


def _is_editable(name: str) -> bool:
    origin = (release := _release(name)) and release.read_text("direct_url.json")
    return bool(origin and json.loads(origin).get("dir_info", {}).get("editable"))
