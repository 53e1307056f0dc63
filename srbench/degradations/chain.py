"""Reads `blur:sigma=2+noise:sigma=10` as a chain of steps, of which exactly one shrinks the image."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from srbench.errors import InputError, look_up
from srbench.hookspecs import Degradation
from srbench.specs import parse_options, spell

DEFAULT = "bicubic"
# A plus separates only before a name, which leaves `1e+2` and `a+b.npy` whole.
SEPARATOR = re.compile(r"\s*\+\s*(?=[A-Za-z_][\w-]*\s*(?:[:+]|$))")


@dataclass(frozen=True)
class Chain:
    steps: tuple[tuple[Degradation, Any], ...]

    @property
    def text(self) -> str:
        """Every step, with its defaults spelt out: this is all that a table says of the LR."""
        return "+".join(":".join([step.name, *_spelt(options)]) for step, options in self.steps)


def parse_chain(text: str, known: Mapping[str, Degradation]) -> Chain:
    steps = []
    for part in SEPARATOR.split(text.strip()):
        step = look_up("degradation", part.partition(":")[0], known)
        steps.append((step, parse_options(part, step.options)[0]))
    shrinking = [step.name for step, _ in steps if step.stage == "shrink"]
    if len(shrinking) > 1:
        raise InputError(f"{' and '.join(shrinking)} each shrink the image. Keep one.")
    if not shrinking:
        first_on_lr = next((i for i, (step, _) in enumerate(steps) if step.stage == "lr"), len(steps))
        steps.insert(first_on_lr, (known[DEFAULT], known[DEFAULT].options()))
    return Chain(tuple(steps))


def _spelt(options: Any) -> list[str]:
    values = {option.name: getattr(options, option.name) for option in fields(options)}
    return [
        f"{name}={value.name if isinstance(value, Path) else spell(value).removesuffix('.0')}"
        for name, value in values.items()
        if value is not None
    ]
