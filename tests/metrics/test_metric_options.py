"""A plugin's metric with options, through `srbench.score`. This module is the plugin."""

from dataclasses import dataclass
from importlib.metadata import EntryPoint
from typing import Literal

import numpy as np
import pytest

import srbench
from srbench.registry import discover

HR = np.zeros((16, 16, 3), np.uint8)
SR = HR + np.array([1, 2, 3], np.uint8)
loaded = []


@dataclass(frozen=True)
class ErrorOptions:
    channel: Literal["red", "green", "blue"] = "red"
    power: int = 1


def load_error(options, device):
    loaded.append(options)
    index = ["red", "green", "blue"].index(options.channel)
    return lambda pair: np.mean((pair.sr - pair.hr)[..., index]) ** options.power


@srbench.hookimpl
def srbench_metrics():
    metric = srbench.Metric(
        name="error",
        summary="The mean error in one channel",
        load=load_error,
        higher_is_better=False,
        implementation="a test",
        options=ErrorOptions,
        bare_option="channel",
        details=lambda options: {"min_size": options.power},
    )
    return [metric]


@pytest.fixture(autouse=True)
def _install_this_plugin(monkeypatch):
    registry = discover([EntryPoint("errors", __name__, "srbench")])
    monkeypatch.setattr("srbench.api.score.installed", lambda: registry)


def test_each_set_of_options_gives_its_own_score_under_its_own_name():
    scores = srbench.score(SR, HR, metrics="error, error:green, error:power=2:channel=blue")
    assert scores == {"error": 1, "error:green": 2, "error:blue:power=2": 9}


def test_a_metric_is_loaded_once_for_repeated_calls():
    for _ in range(2):
        assert srbench.score(SR, HR, metrics="error:green:power=3") == {"error:green:power=3": 8}
    assert loaded.count(ErrorOptions("green", 3)) == 1


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("error:pink", "Choose from: red, green, blue"),
        ("error:powr=2", "Did you mean 'power'"),
        ("error:power=9", "too small for error:power=9"),
    ],
)
def test_options_that_cannot_be_used_are_refused(text, complaint):
    with pytest.raises(srbench.InputError, match=complaint):
        srbench.score(SR, HR, metrics=text)
