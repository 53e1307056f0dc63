"""The gate's record on a busy machine: reruns of unchanged code, and of models made twice as slow."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest
from torch import nn

import srbench
from srbench.registry import installed

METHODS = ["bicubic", "fsrcnn"]


class Twice(nn.Module):
    def __init__(self, network):
        super().__init__()
        self.network = network

    def forward(self, lr):
        self.network(lr)
        return self.network(lr)


def slowed(name):
    method = installed().methods[name]

    def load(options, setup):
        model = method.load(options, setup)
        return replace(model, rewrite=Twice(model.scored_network))

    return replace(method, load=load)


@pytest.fixture
def busy():
    """As many spinning processes as there are cores."""
    spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(os.cpu_count())]
    yield
    for spinner in spinners:
        spinner.kill()
        spinner.wait()


def test_the_gate_s_record(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    quiet = srbench.run(METHODS, limit=1)
    request.getfixturevalue("busy")
    unchanged = [srbench.run(METHODS, limit=1) for _ in range(20)]
    slow = [srbench.run(list(map(slowed, METHODS)), limit=1) for _ in range(5)]
    for name, base in (("quiet", quiet), ("busy", unchanged[0])):
        passed = sum(srbench.compare(base, run).passed for run in unchanged)
        caught = sum(len(srbench.compare(base, run).failures) for run in slow)
        print(f"{name} baseline: {passed} of 20 reruns passed; {caught} of 10 slowed models were caught")
        assert passed == 20
