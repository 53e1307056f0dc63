"""Runs a user's Python file so that it gets its own neighbours, whatever was imported before."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from srbench_common import STARTED_NS, is_installed

# Not "__main__", so that a script's own training code does not start.
MODULE_NAME = "srbench_factory"
# The model must share these with srbench, even where they run from a source checkout.
SHARED_PACKAGES = {"__main__", "__mp_main__", "numpy", "torch", "torchvision"}


@dataclass(frozen=True)
class UserModule:
    module: ModuleType
    is_fresh: bool
    """Whether all of the user's code was imported just now, so that it is the code in the files."""


@contextmanager
def running_file(path: Path) -> Iterator[UserModule]:
    """Runs the file afresh, as if it were a new script: within the block, its folder is importable.

    Two models may each have a `blocks.py`, and Python would give the second the one that it has already
    imported. So the user's own modules are set aside for the length of the block, and then put back. Only
    the file's own neighbours stay, unless they were edited, since a module may not bear a second import.
    """
    path = path.resolve()
    search_path = list(sys.path)
    wrote_no_bytecode = sys.dont_write_bytecode
    set_aside = _unload_own_packages()
    neighbours = [parts for name, parts in set_aside.items() if _is_unedited_in(path.parent, name, parts)]
    for parts in neighbours:
        sys.modules.update(parts)
    module = sys.modules[MODULE_NAME] = ModuleType(MODULE_NAME)
    module.__file__ = str(path)
    sys.path.insert(0, str(path.parent))
    sys.dont_write_bytecode = True  # cached bytecode would miss an edit of the same length within a second
    try:
        exec(compile(path.read_bytes(), module.__file__, "exec"), vars(module))
        yield UserModule(module, is_fresh=not neighbours)
    finally:
        _unload_own_packages()
        for parts in set_aside.values():
            sys.modules.update(parts)
        sys.path[:] = search_path
        sys.dont_write_bytecode = wrote_no_bytecode


def _unload_own_packages() -> dict[str, dict[str, ModuleType]]:
    """Removes from `sys.modules` every package that pip did not install, and returns each one's modules."""
    packages: dict[str, dict[str, ModuleType]] = {}
    for name, module in list(sys.modules.items()):
        is_shared = name in SHARED_PACKAGES or name.startswith("srbench")
        if "." not in name and not is_shared and not all(map(is_installed, _places(module))):
            packages[name] = {}
    for name in list(sys.modules):
        if (package := name.partition(".")[0]) in packages:
            packages[package][name] = sys.modules.pop(name)
    return packages


def _is_unedited_in(folder: Path, package: str, parts: dict[str, ModuleType]) -> bool:
    lies_in_folder = all(place.resolve().parent == folder for place in _places(parts[package]))
    files = [Path(file) for part in parts.values() if (file := _attributes(part).get("__file__"))]
    return lies_in_folder and all(file.is_file() and file.stat().st_mtime_ns < STARTED_NS for file in files)


def _places(module: object) -> list[Path]:
    """A package's folders, or a module's file."""
    places = _attributes(module).get("__path__") or [_attributes(module).get("__file__")]
    return [Path(place) for place in places if place and Path(place).exists()]


def _attributes(module: object) -> dict[str, Any]:
    return getattr(module, "__dict__", {})  # getattr on the module itself could make a lazy one import more
