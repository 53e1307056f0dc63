import doctest
import inspect
import re

import pytest

import srbench
from helpers import page

FUNCTIONS = [name for name in srbench.__all__ if inspect.isfunction(getattr(srbench, name))]


def test_the_reference_has_every_name_and_every_parameter():
    text = page("python.md")
    assert [name for name in srbench.__all__ if not re.search(rf"`{name}[`(]", text)] == []
    for name in FUNCTIONS:
        listed = re.findall(r"\w+", re.search(rf"\| `{name}\((.*?)\)`", text)[1])
        assert listed == list(inspect.signature(getattr(srbench, name)).parameters)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_docstring_explains_every_argument(name):
    function = getattr(srbench, name)
    explained = re.findall(r"^ {4}\**(\w+):", inspect.getdoc(function), re.M)
    assert set(explained) >= set(inspect.signature(function).parameters)


@pytest.mark.slow
@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_docstring_s_example_runs(name):
    example = doctest.DocTestParser().get_doctest(getattr(srbench, name).__doc__, {}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert (failed, attempted > 0) == (0, True)
