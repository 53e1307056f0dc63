"""A whole run of bicubic, from image files to a run folder, on inputs of several kinds and sizes."""

from itertools import count

import numpy as np
import pytest
import skimage.data
from PIL import Image

import srbench

# Each input's height, width, number of files and mode, and the run's settings.
INPUTS = {
    "2K": (1356, 2040, 4, "RGB", {}),
    "2K grey": (1356, 2040, 4, "L", {}),
    "2K rgb protocol": (1356, 2040, 4, "RGB", {"protocol": "rgb"}),
    "2K y-classic": (1356, 2040, 4, "RGB", {"protocol": "y-classic"}),
    "2K x2": (1356, 2040, 4, "RGB", {"scale": 2}),
    "2K degraded": (1356, 2040, 4, "RGB", {"degradation": "blur+noise+jpeg"}),
    "8K": (4320, 7680, 1, "RGB", {}),
    "1000 small": (64, 64, 1000, "RGB", {}),
}


@pytest.mark.benchmark(group="a run of bicubic")
@pytest.mark.parametrize("kind", INPUTS)
def test_run(benchmark, tmp_path, monkeypatch, kind):
    height, width, files, mode, settings = INPUTS[kind]
    photo = np.tile(skimage.data.astronaut(), (9, 16, 1))
    rounds = count()
    (tmp_path / "set").mkdir()
    for index in range(files):
        left, top = divmod(index, 40)  # a different crop for each file
        image = Image.fromarray(photo[top : top + height, left : left + width]).convert(mode)
        image.save(tmp_path / f"set/{index}.png", compress_level=1)

    def run():
        folder = tmp_path / str(next(rounds))
        monkeypatch.setenv("SRBENCH_CACHE", str(folder / "cache"))
        return srbench.run("bicubic", tmp_path / "set", speed=False, out=folder / "run", **settings)

    assert benchmark.pedantic(run, rounds=3).failed.empty
