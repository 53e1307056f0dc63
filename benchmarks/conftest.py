import os
import sys
from pathlib import Path

import numpy as np
import pytest
import skimage.data

from srbench.images.pixels import crop_to_scale

SIZES = {"256x256": (256, 256), "2040x1356": (1356, 2040)}


@pytest.fixture(params=SIZES)
def hr(request, benchmark):
    """A photo of each size. Benchmarks of one function and size are shown side by side."""
    height, width = SIZES[request.param]
    benchmark.group = f"{request.node.originalname.removeprefix('test_')} {request.param}"
    return np.ascontiguousarray(crop_to_scale(np.tile(skimage.data.coffee(), (4, 4, 1))[:height, :width], 4))


@pytest.fixture
def basicsr(monkeypatch):
    from torchvision.transforms import functional

    # BasicSR 1.4.2 imports a module that torchvision has dropped.
    monkeypatch.setitem(sys.modules, "torchvision.transforms.functional_tensor", functional)
    return pytest.importorskip("basicsr", reason="run `tox -e benchmarks`, which installs BasicSR")


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("SRBENCH_FIXTURES"):
        pytest.skip("needs the reference images: set SRBENCH_FIXTURES")
    return Path(os.environ["SRBENCH_FIXTURES"], "data").resolve()
