"""Whole commands: start-up beside `import torch`, and the readers on 50 methods x 5 sets x 100 images."""

import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import skimage.data
from PIL import Image

import srbench
from srbench.files import read_json, write_json
from srbench.results.tables import COLUMNS, write_table

METHODS = [f"method{number}" for number in range(50)]


def python(*words):
    subprocess.run([sys.executable, *map(str, words)], check=True, capture_output=True)


@pytest.mark.benchmark(group="start-up")
@pytest.mark.parametrize(
    "words",
    [["-m", "srbench", "--help"], ["-m", "srbench", "list"], ["-c", "import torch"]],
    ids=lambda words: words[-1],
)
def test_start_up(benchmark, words):
    benchmark.pedantic(python, words, rounds=5)


@pytest.fixture(scope="module")
def large_run(tmp_path_factory):
    """A real run of one method, copied under fifty names."""
    folder, photo = tmp_path_factory.mktemp("large"), skimage.data.astronaut()
    for dataset, image in np.ndindex(5, 100):
        (folder / f"set{dataset}").mkdir(exist_ok=True)
        Image.fromarray(photo[40 * dataset :, 4 * image :][:32, :32]).save(
            folder / f"set{dataset}/{image}.png"
        )
    results = srbench.run("bicubic", sorted(folder.iterdir()), out=folder / "run", cache=False)
    manifest = read_json(results.folder / "run.json")
    manifest["methods"] = dict.fromkeys(METHODS, manifest["methods"]["bicubic"])
    for table, columns in COLUMNS.items():
        rows = [
            {k: v for k, v in row.items() if v == v} for row in getattr(results, table).to_dict("records")
        ]
        write_table(
            results.folder / f"{table}.csv", columns, [row | {"method": m} for m in METHODS for row in rows]
        )
        manifest["rows"][table] *= len(METHODS)
    write_json(results.folder / "run.json", manifest)
    return results.folder


@pytest.mark.benchmark(group="25,000 scores")
@pytest.mark.parametrize("command", ["leaderboard", "compare"])
def test_readers(benchmark, large_run, command):
    more = [large_run] if command == "compare" else ["--against", METHODS[0]]
    benchmark.pedantic(partial(python, "-m", "srbench", command, large_run, *more), rounds=3)
