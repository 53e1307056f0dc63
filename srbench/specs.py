"""Reads a spec, which is text such as `name:option=value`, as a method or a metric with typed options."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from srbench.errors import InputError, look_up, unknown_name_error
from srbench.files import user_path
from srbench.hookspecs import Method, Metric, NoOptions, Scorer

if TYPE_CHECKING:
    import torch

T = TypeVar("T")

# A colon separates only where `option=` follows, which leaves `C:\x.pth` whole.
SEPARATOR = re.compile(r":(?=[A-Za-z_][\w-]*=)")
BOOLEANS = {"true": True, "false": False}
NUMBER_NAMES = {int: "a whole number", float: "a number"}
MAX_BACK_PROJECTIONS = 1000


@dataclass(frozen=True)
class CommonOptions:
    """The options that every method takes. A method's own option of the same name comes first."""

    label: str | None = None
    ensemble: Literal[1, 8] = 1
    backproject: int = 0
    told: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.backproject <= MAX_BACK_PROJECTIONS:
            raise ValueError(f"backproject must be from 0 to {MAX_BACK_PROJECTIONS}.")

    @property
    def origin_notes(self) -> list[str]:
        """What these options add to the Origin column, since a label hides them from the row's name."""
        notes = []
        if self.ensemble > 1:
            notes.append(f"ensemble of {self.ensemble}")
        if self.backproject:
            notes.append("back-projected")
        if self.told:
            notes.append("told the degradation")
        return notes


@dataclass(frozen=True)
class MethodSpec:
    """A method with its options."""

    method: Method
    options: Any
    common: CommonOptions = field(default_factory=CommonOptions)

    @property
    def text(self) -> str:
        """The spec in its one standard spelling, without the label."""
        common = replace(self.common, label=None)
        return ":".join([self.method.name, *_changed_options(self.options), *_changed_options(common)])

    @property
    def name(self) -> str:
        """What the method's rows are called."""
        return self.common.label or self.text

    def require_scale(self, scale: int) -> None:
        if scale not in self.method.scales:
            scales = ", ".join(map(str, self.method.scales))
            raise InputError(f"{self.method.name} does not work at x{scale}. Give --scale one of: {scales}.")


@dataclass(frozen=True)
class MetricSpec:
    """A metric with its options."""

    offered: Metric
    """As its plugin offers it."""
    metric: Metric
    """With the details that the options decide, and with the options in its name."""
    options: Any

    @property
    def name(self) -> str:
        """What the metric's column is called."""
        return self.metric.name

    def load(self, device: torch.device) -> Scorer:
        if self.metric.options is NoOptions:
            return self.metric.load(device)
        return self.metric.load(self.options, device)


def split_names(names: str | Iterable[T]) -> list[T | str]:
    """Splits text at its commas, as the command line does. The items of a list stay whole."""
    if isinstance(names, str):
        return [name.strip() for name in names.split(",") if name.strip()]
    return list(names)


def parse_spec(text: str, methods: Mapping[str, Method]) -> MethodSpec:
    method = look_up("method", text.strip().partition(":")[0], methods)
    return MethodSpec(method, *parse_options(text, method.options, CommonOptions))


def parse_metric(text: str, metrics: Mapping[str, Metric]) -> MetricSpec:
    name, _, rest = text.strip().partition(":")
    if text in metrics:  # a plugin may have put a colon in the name itself
        name, rest = text, ""
    offered = look_up("metric", name, metrics)
    if rest and offered.bare_option and not SEPARATOR.match(f":{rest}"):
        rest = f"{offered.bare_option}={rest}"
    options = parse_options(f"{name}:{rest}", offered.options)[0] if rest else offered.options()

    details = offered.details(options) if offered.details else {}
    name = ":".join([name, *_with_bare_option_first(_changed_options(options), offered.bare_option)])
    return MetricSpec(offered, replace(offered, **details, name=name), options)


def parse_options(text: str, *groups: type) -> list[Any]:
    """Returns an instance of each dataclass in `groups`, filled from the options after the name in `text`.

    An option that several of them have goes to the first.
    """
    name, _, rest = text.strip().partition(":")
    group_of = {option: group for group in reversed(groups) for option in option_types(group)}
    values: dict[type, dict[str, Any]] = {group: {} for group in groups}
    for part in SEPARATOR.split(rest) if rest else []:
        option, _, value = part.partition("=")
        if not group_of:
            raise InputError(f"{name} has no options.")
        if option not in group_of:
            raise unknown_name_error(f"{name} option", option, group_of)
        group = group_of[option]
        if option in values[group]:
            raise InputError(f"{text!r} sets {option} twice. Keep one.")
        if not value:
            raise InputError(f"{name}: {option} needs a value, as in {name}:{option}=VALUE.")
        values[group][option] = _convert(value, option_types(group)[option], f"{name}: {option}")
    try:
        return [group(**values[group]) for group in groups]
    except ValueError as error:
        raise InputError(f"{name}: {error}") from error


def option_types(options: type) -> dict[str, Any]:
    """Each option's type. `int | None` counts as `int`, since None only marks the option as unset."""
    hints = get_type_hints(options)
    return {option.name: _without_none(hints[option.name]) for option in fields(options)}


def choices(option_type: Any) -> dict[str, Any]:
    """The values of a bool or a Literal, by their spelling. It is empty for any other type."""
    if option_type is bool:
        return BOOLEANS
    if get_origin(option_type) is Literal:
        return {spell(value): value for value in get_args(option_type)}
    return {}


def spell(value: object) -> str:
    """An option's value as it is written in a spec."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def _changed_options(options: Any) -> list[str]:
    """`option=value` for each option that differs from its default."""
    defaults = type(options)()
    return [
        f"{option.name}={spell(getattr(options, option.name))}"
        for option in fields(options)
        if getattr(options, option.name) != getattr(defaults, option.name)
    ]


def _with_bare_option_first(written: list[str], bare_option: str | None) -> list[str]:
    for part in written:
        option, _, value = part.partition("=")
        # A value that looks like another option must keep its name.
        if option == bare_option and not SEPARATOR.match(f":{value}"):
            return [value, *(other for other in written if other != part)]
    return written


def _without_none(option_type: Any) -> Any:
    if get_origin(option_type) in (Union, UnionType):
        return next(member for member in get_args(option_type) if member is not NoneType)
    return option_type


def _convert(text: str, option_type: Any, subject: str) -> Any:
    if allowed := choices(option_type):
        value = allowed.get(text, allowed.get(text.lower()))
        if value is None:
            raise InputError(f"{subject} cannot be {text!r}. Choose from: {', '.join(allowed)}.")
        return value
    if option_type is Path:
        return user_path(text)
    if option_type not in NUMBER_NAMES:
        return text
    try:
        if math.isfinite(number := option_type(text)):
            return number
    except (ValueError, OverflowError):
        pass
    raise InputError(f"{subject} must be {NUMBER_NAMES[option_type]}, not {text!r}.")
