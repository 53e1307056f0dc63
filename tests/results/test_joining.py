"""Which runs share a row of a leaderboard. The runs are built in memory, with chosen identities."""

from dataclasses import replace
from functools import cache
from itertools import combinations, permutations
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from srbench.results import records
from srbench.results.folder import Results
from srbench.results.identity import Identity, Probe
from srbench.results.leaderboards import merge

NETWORK = Identity(options="ours", weights="w", code="c", probe=Probe((47, 53), (0.5, 0.5)))
ROUNDED_DIFFERENTLY = replace(NETWORK, probe=Probe((47, 53), (0.5, 0.500001)))
OTHER_METHODS = {
    "options": replace(NETWORK, options="ours:steps=2"),
    "weights": replace(NETWORK, weights="other"),
    "code": replace(NETWORK, code="other"),
    "card": replace(NETWORK, card={"recipe": "other"}),
    "probe": replace(NETWORK, probe=Probe((47, 53), (0.5, 0.6))),
    "incomplete": replace(NETWORK, probe=None, complete=False),
}
FAILED = None


def saved_images(**hashes):
    return Identity(options="ours", images=hashes)


def run(scores, identity=None, *, seeds=1, started="2030-01-01", **method_record):
    """A run of the method `ours`. `scores` has its PSNR by fingerprint, and `a2` is another set named `a`."""
    method = {"spec": "ours", "options": {}, "plugin": "a plugin", "paper": "", "published": ()}
    image = records.ImageRecord(width=8, height=8, hr_sha256="hr", lr_sha256="lr")
    record = records.RunRecord(
        started=started,
        settings=records.RunSettings(scale=4, metrics=("psnr",)),
        methods={"ours": records.MethodRecord(**method | method_record, identity=identity)},
        datasets={key[0]: records.DatasetRecord(fingerprint=key, images={"x": image}) for key in scores},
        metrics={"psnr": records.MetricRecord(implementation="", higher_is_better=True, decimals=2)},
        speed_input=records.ImageSize(width=8, height=8),
        hardware=records.HardwareRecord(device="", system=""),
        versions={},
    )
    return Results(Path(), {}, record, *tables(tuple(scores.items()), seeds), None, None)


@cache
def tables(scores, seeds):
    common = {"scale": 4, "protocol": "y", "degradation": "bicubic", "precision": "fp32", "images": 1}
    summary, images = [], []
    for fingerprint, psnr in scores:
        row = {"method": "ours", "dataset": fingerprint[0], "psnr": psnr}
        status = "failed" if psnr is FAILED else "ok"
        summary.append(row | common | {"fingerprint": fingerprint, "seeds": seeds, "status": status})
        images += [row | {"image": "x", "seed": seed} for seed in range(seeds)]
    return pd.DataFrame(summary), pd.DataFrame(images)


def rows(**runs):
    """Each row as the names of its runs. They must be the same in every order."""
    found = set()
    for order in permutations(runs):
        (leaderboard,) = merge({name: runs[name] for name in order})
        names = ("".join(sorted({each.run_name for each in row.measurements})) for row in leaderboard.rows)
        found.add(tuple(sorted(names)))
    (only,) = found
    return list(only)


@pytest.mark.parametrize("dataset", ["a", "b"])
def test_one_identity_is_one_row_whatever_else_the_runs_record(dataset):
    other = run({dataset: 30.0002}, ROUNDED_DIFFERENTLY, plugin=None, origin="described differently")
    assert rows(p=run({"a": 30}, NETWORK), q=other) == ["pq"]


@pytest.mark.parametrize("dataset", ["a", "b"])
@pytest.mark.parametrize("part", OTHER_METHODS)
def test_another_identity_is_another_row_even_with_the_same_scores(part, dataset):
    assert rows(p=run({"a": 30}, NETWORK), q=run({dataset: 30}, OTHER_METHODS[part])) == ["p", "q"]


def test_an_incomplete_identity_joins_nothing():
    incomplete = run({"a": 30}, OTHER_METHODS["incomplete"])
    assert rows(p=incomplete, q=incomplete) == ["p", "q"]


@pytest.mark.parametrize("identity", [NETWORK, None])
@pytest.mark.parametrize(("psnr", "seeds"), [(30.002, 1), (30, 2), (FAILED, 1)])
def test_runs_that_disagree_on_a_shared_data_set_get_a_row_each(identity, psnr, seeds):
    assert rows(p=run({"a": 30}, identity), q=run({"a": psnr}, identity, seeds=seeds)) == ["p", "q"]


def test_results_that_match_several_rows_get_a_new_one():
    runs = {"p": run({"a": 30}, NETWORK), "q": run({"a": 31}, NETWORK), "r": run({"b": 30}, NETWORK)}
    assert rows(**runs) == ["p", "q", "r"]
    runs["q"] = run({"a": 31}, NETWORK, started="2031-01-01")  # by then, the other two share a row
    assert rows(**runs) == ["pr", "q"]


def test_saved_images_on_different_data_sets_need_a_third_run_to_link_them():
    runs = {"p": run({"a": 30}, saved_images(a="1")), "q": run({"b": 31}, saved_images(b="2"))}
    assert rows(**runs) == ["p", "q"]
    assert rows(**runs, r=run({"a": 30, "b": 31}, saved_images(a="1", b="2"))) == ["pqr"]
    assert rows(**runs, r=run({"a": 30, "b": 31}, saved_images(a="1", b="refilled"))) == ["pr", "q"]


@pytest.mark.parametrize("identity", [NETWORK, None], ids=["one has an identity", "neither has"])
@pytest.mark.parametrize(
    ("record", "on_the_same_set", "on_another_set"),
    [
        ({}, ["pq"], ["pq"]),
        ({"plugin": None}, ["pq"], ["p", "q"]),
        ({"outputs_sha256": {}}, ["pq"], ["p", "q"]),
    ],
    ids=["a plugin's method", "a function", "saved images"],
)
def test_without_an_identity_the_older_rule_holds(identity, record, on_the_same_set, on_another_set):
    first = run({"a": 30}, identity, **record)
    assert rows(p=first, q=run({"a": 30}, **record)) == on_the_same_set
    assert rows(p=first, q=run({"b": 30}, **record)) == on_another_set


@pytest.mark.parametrize(
    "record", [{"origin": "x"}, {"weights_sha256": "x"}, {"card": {"x": 1}}, {"spec": "x"}]
)
def test_without_an_identity_another_record_is_another_row(record):
    assert rows(p=run({"a": 30}), q=run({"a": 30}, **record)) == ["p", "q"]


def test_a_run_without_an_identity_does_not_link_two_different_methods():
    different = run({"a": 30}, OTHER_METHODS["code"])
    assert rows(p=run({"a": 30}), q=run({"a": 30}, NETWORK), r=different) == ["pq", "r"]


@st.composite
def any_run(draw):
    fingerprints = st.lists(st.sampled_from(["a", "a2", "b", "c"]), min_size=1, unique_by=lambda key: key[0])
    scores = {key: draw(st.sampled_from([30, 30, 30.0007, 30.0014, FAILED])) for key in draw(fingerprints)}
    identities = [NETWORK, NETWORK, OTHER_METHODS["code"], None, saved_images(**dict.fromkeys(scores, "1"))]
    started = draw(st.sampled_from(["2030-01-01", "2031-01-01"]))
    return run(scores, draw(st.sampled_from(identities)), started=started)


@given(st.lists(any_run(), min_size=3, max_size=5), st.data())
def test_rows_do_not_depend_on_the_order_of_the_runs_and_hold_no_contradiction(runs, data):
    def merged(named_runs):
        return [row.measurements for leaderboard in merge(dict(named_runs)) for row in leaderboard.rows]

    def images_and_subfolders(rows):
        return sorted(sorted((each.run_name, each.fingerprint) for each in row) for row in rows)

    named_runs = [(f"run{index}", each) for index, each in enumerate(runs)]
    found = merged(named_runs)
    assert images_and_subfolders(merged(data.draw(st.permutations(named_runs)))) == images_and_subfolders(
        found
    )
    assert sum(map(len, found)) == sum(len(each.summary) for each in runs)
    for a, b in (pair for row in found for pair in combinations(row, 2)):
        if a.method.identity and b.method.identity:
            assert not a.method.identity.changes(b.method.identity)
        if a.fingerprint == b.fingerprint:
            assert a.failed == b.failed
            assert a.failed or a.summary.scores["psnr"] == pytest.approx(b.summary.scores["psnr"], abs=0.001)
