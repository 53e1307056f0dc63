import os
import socket
from pathlib import Path

import pytest
import torch
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from helpers import photo, save
from srbench.cli import main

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
