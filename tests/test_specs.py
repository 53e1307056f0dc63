import random
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import pytest

from helpers import method
from srbench import InputError
from srbench.specs import parse_spec


@dataclass(frozen=True)
class Options:
    steps: int = 10
    rate: float | None = None
    fast: bool = True
    depth: Literal[16, 19] | None = None
    weights: Path | None = None

    def __post_init__(self):
        if self.steps < 0:
            raise ValueError("steps cannot be negative.")


METHODS = {"net": replace(method("net"), options=Options)}


def test_values_get_their_types():
    spec = parse_spec(r"net:weights=C:\models\x.pth:steps=5:rate=1e-3:fast=False:depth=19", METHODS)
    assert spec.options == Options(5, 0.001, False, 19, Path(r"C:\models\x.pth"))


def test_the_name_shows_what_differs_from_the_default_unless_labelled():
    assert parse_spec("net:steps=10:fast=true", METHODS).name == "net"
    assert parse_spec("net:fast=false:steps=05", METHODS).name == "net:steps=5:fast=false"
    assert parse_spec("net:label=ours: v2:steps=5", METHODS).name == "ours: v2"


@pytest.mark.parametrize("seed", range(10))
def test_a_name_parses_back_to_the_same_options(seed):
    rng = random.Random(seed)
    parts = [
        f"steps={rng.randrange(20)}",
        f"rate={rng.random()}",
        "fast=false",
        "depth=16",
        "weights=D:/a=b.pt",
    ]
    spec = parse_spec(":".join(["net", *rng.sample(parts, rng.randrange(6))]), METHODS)
    assert parse_spec(spec.name, METHODS) == spec


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("nett", "Did you mean 'net'"),
        ("net:step=1", "Did you mean 'steps'"),
        ("net:zzz=1", "Choose from: backproject, depth"),
        ("net:steps", "needs a value"),
        ("net:steps=1.5", "whole number"),
        ("net:rate=nan", "must be a number"),
        ("net:depth=18", "Choose from: 16, 19"),
        ("net:fast=maybe", "Choose from: true, false"),
        ("net:steps=1:steps=2", "twice"),
        ("net:steps=-1", "cannot be negative"),
    ],
)
def test_a_bad_spec_says_what_to_do(text, complaint):
    with pytest.raises(InputError, match=complaint):
        parse_spec(text, METHODS)
