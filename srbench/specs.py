"""Turns `name[:option=value...]` into a method and its typed options."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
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


@dataclass(frozen=True)
class MethodSpec:
    method: Method
    options: Any
    label: str | None = None

    @property
    def text(self) -> str:
        """The spec in its one canonical form, with only the options that differ from the default."""
        default = self.method.options()
        changed = [
            f"{option.name}={spell(value)}"
            for option in fields(self.options)
            if (value := getattr(self.options, option.name)) != getattr(default, option.name)
        ]
        return ":".join([self.method.name, *changed])

    @property
    def name(self) -> str:
        """What the rows are called."""
        return self.label or self.text

    def require_scale(self, scale: int) -> None:
        if scale not in self.method.scales:
            scales = ", ".join(map(str, self.method.scales))
            raise InputError(f"{self.method.name} does not work at x{scale}. Give --scale one of: {scales}.")


def split_names(names: str | Iterable[T]) -> list[T | str]:
    """Text is a comma-separated list, as on the command line. A list's own items stay whole."""
    if isinstance(names, str):
        return [name.strip() for name in names.split(",") if name.strip()]
    return list(names)


def parse_spec(text: str, methods: Mapping[str, Method]) -> MethodSpec:
    name, _, rest = text.strip().partition(":")
    method = look_up("method", name, methods)
    types = option_types(method) | {"label": str}
    values: dict[str, Any] = {}
    for part in SEPARATOR.split(rest) if rest else []:
        option, _, value = part.partition("=")
        if option not in types:
            raise unknown(f"{name} option", option, types)
        if option in values:
            raise InputError(f"{text!r} sets {option} twice. Keep one.")
        if not value:
            raise InputError(f"{name}: {option} needs a value, as in {name}:{option}=VALUE.")
        values[option] = _convert(value, types[option], f"{name}: {option}")
    label = values.pop("label", None)
    try:
        return MethodSpec(method, method.options(**values), label)
    except ValueError as error:
        raise InputError(f"{name}: {error}") from error


def option_types(method: Method) -> dict[str, Any]:
    """Each option's type, less the None that only marks it as unset."""
    hints = get_type_hints(method.options)
    return {option.name: _without_none(hints[option.name]) for option in fields(method.options)}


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
