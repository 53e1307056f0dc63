import shutil
import sys
from importlib import invalidate_caches
from pathlib import Path

import pytest

from helpers import ROOT
from srbench.cache import code


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Calling it writes files into a folder on the module search path."""
    folder = tmp_path / "site"
    monkeypatch.syspath_prepend(folder)

    def write(files):
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        invalidate_caches()
        code._record_hash.cache_clear()  # as in a new process

    return write


def test_only_the_code_that_makes_and_scores_images_is_in_the_cache_s_keys(tmp_path, monkeypatch):
    copy = shutil.copytree(ROOT / "srbench", tmp_path / "srbench", ignore=shutil.ignore_patterns("*.pyc"))
    original = code.harness_code().source
    monkeypatch.setattr(sys.modules["srbench"].__spec__, "submodule_search_locations", [str(copy)])
    for path in [next(copy.rglob("*.css")), next(copy.glob("report/*/*.py")), copy / "cli/run.py"]:
        path.write_text("edited")
    assert code.harness_code().source == original
    (copy / "images/resize.py").write_text("edited")
    assert code.harness_code().source != original


def test_a_library_from_pip_target_is_never_read_and_a_new_copy_of_it_shows(site, monkeypatch):
    site(
        {
            "ours.py": "import big_library",
            "big_library/__init__.py": "import its_dependency",
            "other_name-1.dist-info/RECORD": "big_library/__init__.py,sha256=a,1",
        }
    )
    read, read_bytes = [], Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read.append(path.name) or read_bytes(path))
    before = code.plugin_code("ours")
    assert set(read) == {"ours.py", "RECORD"}
    site({"other_name-1.dist-info/RECORD": "big_library/__init__.py,sha256=b,1"})
    after = code.plugin_code("ours")
    assert (after.source == before.source, after.libraries == before.libraries) == (True, False)


@pytest.mark.parametrize("installed_together", [False, True])
def test_a_plugin_s_hash_covers_its_package_and_its_own_imports_at_any_depth(site, installed_together):
    files = {
        "ours/__init__.py": "",
        "ours/deep/net.py": "def build():\n    from blocks import X",
        "blocks.py": "import constants",
        "constants.py": "X = 1",
    }
    record = {"ours-1.dist-info/RECORD": "".join(f"{name},,\n" for name in files)}
    site(files | record if installed_together else files)
    hashes = [code.plugin_code("ours").source]
    for name, text in files.items():
        site({name: f"{text}\n# edited"})
        hashes.append(code.plugin_code("ours").source)
    assert len(set(hashes)) == len(hashes)
    site({"ours/notes.txt": "not code", "unrelated.py": ""})
    assert code.plugin_code("ours").source == hashes[-1]
