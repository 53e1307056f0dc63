"""Runs a user's Python file so that it gets its own neighbours, whatever was imported before."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from srbench_common import is_installed

# Not "__main__", so that a script's own training code does not start.
MODULE_NAME = "srbench_factory"
# The model must share these with srbench, even where they run from a source checkout.
SHARED_PACKAGES = {"__main__", "__mp_main__", "numpy", "torch", "torchvision"}


@contextmanager
def running_file(path: Path) -> Iterator[ModuleType]:
    """Runs the file afresh, as if it were a new script: within the block, its folder is importable.

    Two models may each have a `blocks.py`, and Python would give the second the one that it has already
    imported. So the user's own modules are set aside for the length of the block, and then put back.
    """
    path = path.resolve()
    search_path = list(sys.path)
    wrote_no_bytecode = sys.dont_write_bytecode
    set_aside = _unload_own_modules()
    module = sys.modules[MODULE_NAME] = ModuleType(MODULE_NAME)
    module.__file__ = str(path)
    sys.path.insert(0, str(path.parent))
    sys.dont_write_bytecode = True  # cached bytecode would miss an edit of the same length within a second
    try:
        exec(compile(path.read_bytes(), module.__file__, "exec"), vars(module))
        yield module
    finally:
        _unload_own_modules()
        sys.modules.update(set_aside)
        sys.path[:] = search_path
        sys.dont_write_bytecode = wrote_no_bytecode


def _unload_own_modules() -> dict[str, ModuleType]:
    """Removes from `sys.modules`, and returns, every package that pip did not install, with its parts."""
    packages = {name for name, module in list(sys.modules.items()) if _is_own_package(name, module)}
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in packages}


def _is_own_package(name: str, module: object) -> bool:
    if "." in name or name in SHARED_PACKAGES or name.startswith("srbench"):
        return False
    attributes = getattr(module, "__dict__", {})  # getattr on the module itself could wake a lazy one
    places = attributes.get("__path__") or [attributes.get("__file__")]
    return any(not is_installed(Path(place)) for place in places if place and Path(place).exists())
