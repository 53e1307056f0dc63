"""Times whole commands: start-up beside `import torch`, and reading 50 methods x 5 sets x 100 images."""

import subprocess
import sys

import numpy as np
import pytest
import skimage.data
from PIL import Image

import srbench
from srbench.files import read_json, write_json
from srbench.results.tables import COLUMNS, is_nan, write_table

METHODS = [f"method{number}" for number in range(50)]


def run_python(*words):
    subprocess.run([sys.executable, *map(str, words)], check=True, capture_output=True)


@pytest.mark.benchmark(group="start-up")
@pytest.mark.parametrize(
    "words",
    [["-m", "srbench", "--help"], ["-m", "srbench", "list"], ["-c", "import torch"]],
    ids=lambda words: words[-1],
)
def test_start_up(benchmark, words):
    benchmark.pedantic(run_python, words, rounds=5)


def without_nan(row):
    return {column: value for column, value in row.items() if not is_nan(value)}


@pytest.fixture(scope="module")
def large_run(tmp_path_factory):
    """A real run of one method, copied under fifty names."""
    folder = tmp_path_factory.mktemp("large")
    photo = skimage.data.astronaut()
    for dataset, image in np.ndindex(5, 100):
        (folder / f"set{dataset}").mkdir(exist_ok=True)
        crop = photo[40 * dataset :, 4 * image :][:32, :32]
        Image.fromarray(crop).save(folder / f"set{dataset}/{image}.png")
    results = srbench.run("bicubic", sorted(folder.iterdir()), out=folder / "run", cache=False)
    manifest = read_json(results.folder / "run.json")
    manifest["methods"] = dict.fromkeys(METHODS, manifest["methods"]["bicubic"])
    for table, columns in COLUMNS.items():
        rows = [without_nan(row) for row in getattr(results, table).to_dict("records")]
        copies = [row | {"method": method} for method in METHODS for row in rows]
        write_table(results.folder / f"{table}.csv", columns, copies)
        manifest["rows"][table] *= len(METHODS)
    write_json(results.folder / "run.json", manifest)
    return results.folder


@pytest.mark.benchmark(group="25,000 scores")
@pytest.mark.parametrize("command", ["leaderboard", "compare"])
def test_readers(benchmark, large_run, command):
    arguments = [large_run] if command == "compare" else ["--against", METHODS[0]]
    benchmark.pedantic(run_python, ["-m", "srbench", command, large_run, *arguments], rounds=3)
