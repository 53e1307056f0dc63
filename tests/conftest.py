import math
import os
import socket
import sys
from importlib import invalidate_caches
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from helpers import photo, save
from srbench.cli import main
from srbench.registry import installed

START = Path.cwd()

# The same examples in every run, and few of them, so that a failure repeats and the tests stay quick.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    if not torch.cuda.is_available():
        for item in items:
            if "gpu" in item.keywords:
                item.add_marker(pytest.mark.skip(reason="needs a CUDA device"))


@pytest.fixture(scope="session")
def fixtures():
    """Other people's images and reference results, which cannot be part of this repository."""
    if not os.environ.get("SRBENCH_FIXTURES"):
        pytest.skip("needs the reference images: set SRBENCH_FIXTURES (see docs/development.md)")
    return START / os.environ["SRBENCH_FIXTURES"]


@pytest.fixture(scope="session")
def refusing_address():
    """A loopback port that is ours and refuses connections."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture(autouse=True)
def _own_world(tmp_path, monkeypatch, refusing_address):
    """No test sees the user's data or cache, or reaches a real data set address."""
    monkeypatch.chdir(tmp_path)
    for name in ("SRBENCH_DATA", "SRBENCH_FIT_PRECISION"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SRBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("SRBENCH_MIRROR", refusing_address)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")


@pytest.fixture
def standard_data(fixtures, monkeypatch):
    monkeypatch.setenv("SRBENCH_DATA", str(fixtures / "data"))


@pytest.fixture
def photos(tmp_path):
    """A folder of two small photos. Neither side of the first is a multiple of 4."""
    save(tmp_path / "photos" / "cat.png", photo("chelsea", 99, 130))
    save(tmp_path / "photos" / "cup.png", photo("coffee", 96, 96))
    return tmp_path / "photos"


@pytest.fixture
def cli():
    return lambda *words: CliRunner().invoke(main, list(map(str, words)))


@pytest.fixture
def install_plugin(tmp_path, monkeypatch):
    """Calling it with a module's name and source installs that plugin, as a new process would find it.

    Further keywords are other modules beside it. A second call replaces the files.
    """
    site, points, modules = tmp_path / "site", {}, set()
    site.mkdir()
    monkeypatch.syspath_prepend(site)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("srbench.cache.code.STARTED_NS", math.inf)
    built_in = entry_points(group="srbench")
    monkeypatch.setattr("srbench.registry.entry_points", lambda group: [*built_in, *points.values()])

    def forget():
        for module in modules:
            sys.modules.pop(module, None)
        invalidate_caches()
        installed.cache_clear()

    def install(name, source, **neighbours):
        for module, text in {name: source, **neighbours}.items():
            (site / f"{module}.py").write_text(text)
            modules.add(module)
        points[name] = EntryPoint(name, name, "srbench")
        forget()

    yield install
    forget()


@pytest.fixture
def computed(monkeypatch):
    """Calling it gives the (method, image) of each output computed since the last call, and the metrics."""
    from srbench.engine.loading import LoadedMethods

    outputs, metrics = [], set()
    produce, score = LoadedMethods.produce, LoadedMethods.score

    def noting_produce(self, method, job, *rest):
        outputs.append((method, job.image))
        return produce(self, method, job, *rest)

    def noting_score(self, pair, names, seed):
        metrics.update(names)
        return score(self, pair, names, seed)

    monkeypatch.setattr(LoadedMethods, "produce", noting_produce)
    monkeypatch.setattr(LoadedMethods, "score", noting_score)

    def since_last_call():
        found = SimpleNamespace(
            outputs=sorted(outputs), methods=sorted({name for name, _ in outputs}), metrics=sorted(metrics)
        )
        outputs.clear()
        metrics.clear()
        return found

    return since_last_call
