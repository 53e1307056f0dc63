from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from helpers import method
from srbench import InputError, Metric
from srbench.degradations.chain import parse_chain
from srbench.registry import installed
from srbench.specs import SEPARATOR, parse_metric, parse_spec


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


@dataclass(frozen=True)
class MetricOptions:
    window: int = 7
    variant: str = "plain"
    inverted: bool = False


METHODS = {"net": replace(method("net"), options=Options)}
METRICS = {
    "sharp": Metric(
        name="sharp",
        summary="A test's metric",
        load=lambda options, device: lambda pair: 0.0,
        higher_is_better=True,
        implementation="a test",
        options=MetricOptions,
        bare_option="variant",
        details=lambda options: {"higher_is_better": not options.inverted},
    )
}
DEGRADATIONS = installed().degradations

# Text values may hold colons and equals signs, unless that makes them look like the start of an option.
TEXTS = st.text("aB1_-./:=\\", min_size=1, max_size=8).filter(lambda text: not SEPARATOR.search(text))
METHOD_OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "steps": st.integers(min_value=0),
        "rate": st.floats(allow_nan=False, allow_infinity=False),
        "fast": st.booleans(),
        "depth": st.sampled_from([16, 19]),
        "weights": TEXTS.map(Path),
        "ensemble": st.sampled_from([1, 8]),
        "backproject": st.integers(0, 1000),
        "told": st.booleans(),
    },
)
METRIC_OPTIONS = st.fixed_dictionaries(
    {}, optional={"window": st.integers(), "variant": TEXTS, "inverted": st.booleans()}
)


def spec_text(name, options):
    """`options` are (option, value) pairs."""
    return ":".join([name, *(f"{option}={value}" for option, value in options)])


def step_texts(name, **options):
    return st.fixed_dictionaries({}, optional=options).map(lambda chosen: spec_text(name, chosen.items()))


STEPS_THAT_KEEP_THE_SIZE = st.one_of(
    step_texts("blur", sigma=st.floats(1e-6, 20), across=st.floats(1e-6, 20), size=st.sampled_from([1, 21])),
    step_texts("noise", sigma=st.floats(1e-6, 255), seed=st.integers(min_value=0)),
    step_texts("jpeg", quality=st.integers(1, 100)),
)


def near_misses(names, options):
    """Any text, and text that is close enough to a spec to get past the first checks."""
    values = st.one_of(
        st.text(max_size=4),
        st.sampled_from(["1", "-1", "1e999", "nan", "true", "~", "~nobody", "~\0", "9" * 400, "9" * 5000]),
    )
    pairs = st.lists(st.tuples(st.sampled_from(options), values), max_size=3)
    specs = st.builds(spec_text, st.sampled_from(names), pairs)
    return st.one_of(st.text(), specs, st.tuples(specs, st.text(":=+ a", max_size=3)).map("".join))


def test_values_get_their_types():
    spec = parse_spec(r"net:weights=C:\models\x.pth:steps=5:rate=1e-3:fast=False:depth=19", METHODS)
    assert spec.options == Options(5, 0.001, False, 19, Path(r"C:\models\x.pth"))


def test_the_name_shows_what_differs_from_the_default_unless_labelled():
    assert parse_spec("net:steps=10:fast=true", METHODS).name == "net"
    assert parse_spec("net:fast=false:steps=05", METHODS).name == "net:steps=5:fast=false"
    assert parse_spec("net:label=ours: v2:steps=5", METHODS).name == "ours: v2"


@given(METHOD_OPTIONS)
def test_a_spec_keeps_its_values_and_its_text_parses_back_to_it(options):
    spec = parse_spec(spec_text("net", options.items()), METHODS)
    assert options.items() <= (vars(spec.options) | vars(spec.common)).items()
    assert parse_spec(spec.text, METHODS) == spec


@given(METHOD_OPTIONS, st.data())
def test_the_order_of_options_does_not_matter(options, data):
    shuffled = data.draw(st.permutations(list(options.items())))
    first = parse_spec(spec_text("net", options.items()), METHODS)
    second = parse_spec(spec_text("net", shuffled), METHODS)
    assert (first, first.text) == (second, second.text)


@settings(max_examples=100)
@given(near_misses(["net"], ["steps", "rate", "fast", "depth", "weights", "label", "backproject", ""]))
@example("net:weights=~\0")
def test_any_text_gives_a_method_spec_or_an_input_error(text):
    with suppress(InputError):
        assert parse_spec(text, METHODS).text.startswith("net")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("sharp", "sharp"),
        ("sharp:plain:window=7", "sharp"),
        ("sharp:fine", "sharp:fine"),
        ("sharp:window=3:variant=fine", "sharp:fine:window=3"),
    ],
)
def test_a_metric_is_named_with_its_bare_option_first(text, name):
    assert parse_metric(text, METRICS).name == name


@given(METRIC_OPTIONS, st.data())
def test_a_metric_has_one_name_for_its_options_which_parses_back_to_them(options, data):
    spec = parse_metric(spec_text("sharp", options.items()), METRICS)
    assert spec.options == MetricOptions(**options)
    assert spec.metric.higher_is_better is not spec.options.inverted
    assert spec.offered is METRICS["sharp"]
    assert parse_metric(spec.name, METRICS) == spec
    shuffled = data.draw(st.permutations(list(options.items())))
    assert parse_metric(spec_text("sharp", shuffled), METRICS) == spec


@settings(max_examples=100)
@given(near_misses(["sharp", "sharp:fine"], ["window", "variant", "inverted", ""]))
def test_any_text_gives_a_metric_spec_or_an_input_error(text):
    with suppress(InputError):
        assert parse_metric(text, METRICS).name.startswith("sharp")


@given(st.lists(STEPS_THAT_KEEP_THE_SIZE, min_size=1, max_size=4), st.sampled_from(["+", " + "]))
def test_a_chain_keeps_its_order_shrinks_once_and_parses_back_from_its_text(steps, plus):
    chain = parse_chain(plus.join(steps), DEGRADATIONS)
    names = [step.name for step, _ in chain.steps]
    position = names.index("bicubic")
    assert names[:position] + names[position + 1 :] == [step.partition(":")[0] for step in steps]
    assert set(names[:position]) <= {"blur"}
    assert names[position + 1 : position + 2] != ["blur"]
    assert parse_chain(chain.text, DEGRADATIONS) == chain


@settings(max_examples=100)
@given(
    st.lists(
        near_misses(list(DEGRADATIONS), ["sigma", "across", "size", "seed", "quality", "path"]), max_size=3
    ).map("+".join)
)
def test_any_text_gives_a_chain_or_an_input_error(text):
    with suppress(InputError):
        stages = [step.stage for step, _ in parse_chain(text, DEGRADATIONS).steps]
        assert stages.count("shrink") == 1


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
