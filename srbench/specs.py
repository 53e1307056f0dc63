"""Turns `name[:option=value...]` into a method and its typed options."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from srbench.errors import InputError, look_up, unknown
from srbench.files import user_path
from srbench.hookspecs import Method

T = TypeVar("T")

# A colon separates only where `option=` follows, which leaves `C:\x.pth` whole.
SEPARATOR = re.compile(r":(?=[A-Za-z_][\w-]*=)")
BOOLEANS = {"true": True, "false": False}
EXPECTED = {int: "a whole number", float: "a number"}
MAX_BACK_PROJECTIONS = 1000


@dataclass(frozen=True)
class Common:
    """The options that every method takes. A method's own option of the same name comes first."""

    label: str | None = None
    ensemble: Literal[1, 8] = 1
    backproject: int = 0
    told: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.backproject <= MAX_BACK_PROJECTIONS:
            raise ValueError(f"backproject must be from 0 to {MAX_BACK_PROJECTIONS}.")

    @property
    def additions(self) -> list[str]:
        """For the origin, since a label hides the options."""
        said = {"ensemble of 8": self.ensemble > 1, "back-projected": self.backproject}
        return [text for text, applies in (said | {"told the degradation": self.told}).items() if applies]


@dataclass(frozen=True)
class MethodSpec:
    method: Method
    options: Any
    common: Common = field(default_factory=Common)

    @property
    def text(self) -> str:
        return spec_text(self.method.name, self.options, replace(self.common, label=None))

    @property
    def name(self) -> str:
        """What the rows are called."""
        return self.common.label or self.text

    def require_scale(self, scale: int) -> None:
        if scale not in self.method.scales:
            scales = ", ".join(map(str, self.method.scales))
            raise InputError(f"{self.method.name} does not work at x{scale}. Give --scale one of: {scales}.")


def spec_text(name: str, *groups: Any) -> str:
    """A spec in its one canonical form, with only the options that differ from the default."""
    changed = [
        f"{option.name}={spell(value)}"
        for options in groups
        for option in fields(options)
        if (value := getattr(options, option.name)) != getattr(type(options)(), option.name)
    ]
    return ":".join([name, *changed])


def split_names(names: str | Iterable[T]) -> list[T | str]:
    """Text is a comma-separated list, as on the command line. A list's own items stay whole."""
    if isinstance(names, str):
        return [name.strip() for name in names.split(",") if name.strip()]
    return list(names)


def parse_spec(text: str, methods: Mapping[str, Method]) -> MethodSpec:
    method = look_up("method", text.strip().partition(":")[0], methods)
    return MethodSpec(method, *parse_options(text, method.options, Common))


def parse_options(text: str, *groups: type) -> list[Any]:
    """An instance of each dataclass, from the options after the name. An earlier one has first pick."""
    name, _, rest = text.strip().partition(":")
    owners = {option: group for group in reversed(groups) for option in option_types(group)}
    values: dict[type, dict[str, Any]] = {group: {} for group in groups}
    for part in SEPARATOR.split(rest) if rest else []:
        option, _, value = part.partition("=")
        if option not in owners:
            raise (
                unknown(f"{name} option", option, owners) if owners else InputError(f"{name} has no options.")
            )
        owner = owners[option]
        if option in values[owner]:
            raise InputError(f"{text!r} sets {option} twice. Keep one.")
        if not value:
            raise InputError(f"{name}: {option} needs a value, as in {name}:{option}=VALUE.")
        values[owner][option] = _convert(value, option_types(owner)[option], f"{name}: {option}")
    try:
        return [group(**values[group]) for group in groups]
    except ValueError as error:
        raise InputError(f"{name}: {error}") from error


def option_types(options: type) -> dict[str, Any]:
    """Each option's type, less the None that only marks it as unset."""
    hints = get_type_hints(options)
    return {option.name: _without_none(hints[option.name]) for option in fields(options)}


def choices(kind: Any) -> dict[str, Any]:
    """The spellings that a type allows and their values; empty where they cannot be listed."""
    if kind is bool:
        return BOOLEANS
    return {spell(value): value for value in get_args(kind)} if get_origin(kind) is Literal else {}


def spell(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _without_none(kind: Any) -> Any:
    if get_origin(kind) in (Union, UnionType):
        return next(member for member in get_args(kind) if member is not NoneType)
    return kind


def _convert(text: str, kind: Any, subject: str) -> Any:
    if allowed := choices(kind):
        value = allowed.get(text, allowed.get(text.lower()))
        if value is None:
            raise InputError(f"{subject} cannot be {text!r}. Choose from: {', '.join(allowed)}.")
        return value
    if kind not in EXPECTED:
        return user_path(text) if kind is Path else text
    try:
        if math.isfinite(number := kind(text)):
            return number
    except ValueError:
        pass
    raise InputError(f"{subject} must be {EXPECTED[kind]}, not {text!r}.")
