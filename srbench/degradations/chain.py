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

DEFAULT_DEGRADATION = "bicubic"
# A plus separates steps only if a step's name follows it, so `1e+2` and `a+b.npy` are not split.
SEPARATOR = re.compile(r"\s*\+\s*(?=[A-Za-z_][\w-]*\s*(?:[:+]|$))")


@dataclass(frozen=True)
class Chain:
    steps: tuple[tuple[Degradation, Any], ...]
    """Each step with its options, in the order in which they run."""

    @property
    def text(self) -> str:
        """Every step and option, including the defaults, since tables say nothing else about the LR."""
        return "+".join(_step_text(step, options) for step, options in self.steps)


def parse_chain(text: str, known: Mapping[str, Degradation]) -> Chain:
    """If no step shrinks the image, bicubic is added: before the first step for LR images, or else last."""
    steps = []
    for part in SEPARATOR.split(text.strip()):
        step = look_up("degradation", part.partition(":")[0], known)
        (options,) = parse_options(part, step.options)
        steps.append((step, options))
    shrinking = [step.name for step, _ in steps if step.stage == "shrink"]
    if len(shrinking) > 1:
        raise InputError(f"{' and '.join(shrinking)} each shrink the image. Keep only one of them.")
    if not shrinking:
        stages = [step.stage for step, _ in steps]
        position = stages.index("lr") if "lr" in stages else len(steps)
        steps.insert(position, (known[DEFAULT_DEGRADATION], known[DEFAULT_DEGRADATION].options()))
    return Chain(tuple(steps))


def _step_text(step: Degradation, options: Any) -> str:
    parts = [step.name]
    for option in fields(options):
        value = getattr(options, option.name)
        if isinstance(value, Path):
            parts.append(f"{option.name}={value.name}")
        elif value is not None:
            parts.append(f"{option.name}={spell(value).removesuffix('.0')}")
    return ":".join(parts)
