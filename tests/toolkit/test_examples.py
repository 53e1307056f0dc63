"""Every export of the toolkit is documented, and its examples run."""

import doctest
import inspect
import re
from pathlib import Path

import pytest
from torch import nn

from helpers import page
from srbench import toolkit
from srbench.toolkit.weights import Card, save_weights

NEED_VGG = {"Vgg", "load_vgg"}
# Kernel is a type alias, which has no docstring at run time.
WITH_DOCSTRING = [
    pytest.param(name, marks=[pytest.mark.slow] if name in NEED_VGG else [])
    for name in toolkit.__all__
    if name != "Kernel"
]


@pytest.fixture
def trained_weights():
    """The file that the example of `trained_model` loads."""
    network = nn.Sequential(nn.Conv2d(3, 12, 3, padding=1), nn.PixelShuffle(2))
    stage = {"steps": 2000, "data": {"name": "photos"}}
    card = Card(method="mine", scale=2, architecture={}, stages=[stage])
    Path("trained").mkdir()
    save_weights(Path("trained/weights.safetensors"), network, card)


@pytest.mark.usefixtures("trained_weights")
@pytest.mark.parametrize("name", WITH_DOCSTRING)
def test_the_docstring_is_complete_and_its_example_runs(name):
    export = getattr(toolkit, name)
    docstring = inspect.getdoc(export)
    for section in ("Args:", "Returns:", "Example:"):
        assert section in docstring
    for argument in inspect.signature(export).parameters:
        assert f"{argument}: " in docstring
    example = doctest.DocTestParser().get_doctest(docstring, {}, name, None, 0)
    result = doctest.DocTestRunner().run(example)
    assert result.attempted > 0
    assert result.failed == 0


def test_the_page_lists_every_export_and_nothing_else():
    listed = re.findall(r"^\| `(\w+)", page("toolkit.md"), re.M)
    assert sorted(listed) == sorted(toolkit.__all__)


def test_the_page_s_example_runs(capsys):
    (example,) = re.findall(r"```python\n(.*?)```", page("toolkit.md"), re.S)
    exec(example, {})
    assert "torch.Size([1, 3, 48, 64])" in capsys.readouterr().out
