"""What the gate says has changed in a method."""

from dataclasses import replace

import pytest

import srbench
from helpers import ROOT
from srbench.gate.changes import describe_changes
from srbench.results.identity import Identity, Probe

STORED = srbench.load(ROOT / "tests/stored/format-1").record
NETWORK = Identity(options="ours", weights="w", code="c", probe=Probe((47, 53), (0.5,)))
INCOMPLETE = replace(NETWORK, probe=None, complete=False)


def run(identity=None, **record):
    return replace(STORED, methods={"ours": replace(STORED.methods["bicubic"], identity=identity, **record)})


@pytest.mark.parametrize(
    ("base", "new", "phrase"),
    [
        (NETWORK, NETWORK, "kept its weights, code and options"),
        (NETWORK, replace(NETWORK, weights="x", code="x"), "changed its weights and code"),
        (
            NETWORK,
            replace(NETWORK, options="x", weights="x", code="x"),
            "changed its options, weights and code",
        ),
        (NETWORK, replace(NETWORK, probe=Probe((47, 53), (0.6,))), "changed its output on the probe image"),
        (INCOMPLETE, replace(INCOMPLETE, code="x"), "changed its code"),
        (
            INCOMPLETE,
            INCOMPLETE,
            "has no recorded change, but the runs cannot show that it is the same method",
        ),
    ],
)
def test_the_identities_say_what_changed(base, new, phrase):
    assert describe_changes(run(base), run(new, weights_sha256="ignored"), ["ours"]) == [f"ours {phrase}"]


@pytest.mark.parametrize("identity", [None, NETWORK])
@pytest.mark.parametrize(
    ("record", "phrase"),
    [
        ({}, "kept its weights and options"),
        ({"weights_sha256": "x", "spec": "x"}, "changed its weights and options"),
        ({"card": {"source_sha256": "x"}}, "changed its source"),
    ],
)
def test_a_baseline_without_an_identity_is_compared_by_its_record(identity, record, phrase):
    assert describe_changes(run(), run(identity, **record), ["ours"]) == [f"ours {phrase}"]


def test_nothing_is_said_of_a_method_that_one_run_did_not_load():
    assert describe_changes(run(NETWORK), run(card=None), ["ours", "absent"]) == []


def test_changed_settings_are_named():
    new = replace(STORED, settings=replace(STORED.settings, seeds=(0, 1), tile=64, compile=True))
    assert describe_changes(STORED, new, []) == [
        "the precision was fp32, and is fp32 compiled",
        "tiling was off, and is 64+40 px",
        "the list of seeds was [0], and is [0, 1]",
    ]
