"""Whatever is written into a run folder is read back unchanged."""

import json
from dataclasses import asdict, replace

import msgspec
from hypothesis import example, given
from hypothesis import strategies as st

import srbench
from helpers import ROOT
from srbench.files import write_json
from srbench.results.identity import Identity, Probe
from srbench.results.rows import SummaryRow
from srbench.results.tables import COLUMNS, columns_of, summary_line, summary_rows, write_table

AWKWARD = [
    "=1+1",
    "'",
    "''a",
    "-",
    "@x",
    "NA",
    "nan",
    "0801",
    "1e3",
    " a ",
    'a,"b"',
    "a\r\nb",
    "\r",
    "\t",
    "é",
]
# Neither a file's name nor a command's argument can hold a NUL.
CHARACTERS = st.characters(codec="utf-8", exclude_characters="\0")
NAMES = st.sampled_from(AWKWARD) | st.text(CHARACTERS, min_size=1, max_size=8)
TEXTS = st.just("") | NAMES
FLOATS = st.floats(allow_nan=False)
COUNTS = st.none() | st.integers(0, 2**53)
STORED = srbench.load(ROOT / "tests/stored/format-1").record


def write_run(folder, row, image, identity):
    """A run of one method on one image. Returns its record."""
    dataset = next(iter(STORED.datasets.values()))
    images = {image: next(iter(dataset.images.values()))}
    tables = {name: [] for name in COLUMNS}
    tables["summary"].append(summary_line(row, STORED.metrics))
    if row.status == "ok":
        tables["images"].append(
            {"method": row.method, "dataset": row.dataset, "image": image, "seed": 0} | row.scores
        )
    record = replace(
        STORED,
        methods={row.method: replace(STORED.methods["bicubic"], origin=row.origin, identity=identity)},
        datasets={row.dataset: replace(dataset, fingerprint=row.fingerprint, images=images)},
        rows={name: len(rows) for name, rows in tables.items()},
    )
    for name, rows in tables.items():
        write_table(folder / f"{name}.csv", columns_of(name, record.metrics), rows)
    write_json(folder / "run.json", msgspec.to_builtins(record))
    return record


SETTINGS = {
    "scale": 4,
    "protocol": "y",
    "degradation": "bicubic",
    "images": 1,
    "seeds": 1,
    "precision": "fp32",
}


@st.composite
def summary_row(draw):
    scores = draw(st.just({}) | st.fixed_dictionaries(dict.fromkeys(STORED.metrics, FLOATS)))
    return SummaryRow(
        **SETTINGS,
        **{name: draw(NAMES) for name in ("method", "dataset", "fingerprint")},
        **{name: draw(TEXTS) for name in ("origin", "error", "fit_device")},
        **{name: draw(COUNTS) for name in ("params", "macs", "tile")},
        **{name: draw(st.none() | FLOATS) for name in ("images_per_s", "peak_memory_mb")},
        status="ok" if scores else "failed",
        scores=scores,
    )


PROBES = st.builds(
    Probe, st.tuples(st.integers(1, 999), st.integers(1, 999)), st.tuples(st.floats(-1, 1), st.floats(-1, 1))
)
IDENTITIES = st.none() | st.builds(Identity, options=NAMES, code=st.none() | NAMES, probe=st.none() | PROBES)
BARE_ROW = SummaryRow(**SETTINGS, method="NA", dataset="007", fingerprint="1e3", status="failed")


@given(row=summary_row(), image=NAMES, identity=IDENTITIES)
@example(row=BARE_ROW, image="x", identity=None)
def test_awkward_text_floats_and_empty_values_survive(tmp_path, row, image, identity):
    record = write_run(tmp_path / "run", row, image, identity)
    results = srbench.load(tmp_path / "run")
    assert results.record == record
    assert summary_rows(results.summary) == [row]
    if row.scores:
        assert results.images[["image", *row.scores]].iloc[0].tolist() == [image, *row.scores.values()]
    (exported,) = json.loads(srbench.leaderboard(results, "json"))
    for name, value in (asdict(row) | row.scores).items():
        if name != "scores":
            assert (float(exported[name]) if isinstance(value, float) else exported[name]) == value
