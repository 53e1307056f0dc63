"""How much worse a run may be before `srbench compare` fails it."""

import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from srbench.errors import InputError, unknown

TOLERANCES = {"psnr": 0.02, "ssim": 0.0005, "lpips": 0.002, "niqe": 0.05, "spectrum": 0.1}
# For any other metric, as a share of the baseline. In MSE it is about 0.02 dB.
RELATIVE_TOLERANCE = 0.005
IMAGE_FACTOR = 5


@dataclass(frozen=True, kw_only=True)
class Thresholds:
    tolerance: Mapping[str, float] = field(default_factory=dict)
    image_tolerance: Mapping[str, float] = field(default_factory=dict)
    slowdown: float = 1.5
    param_growth: float = 0.0
    speed: bool = True

    @property
    def named_metrics(self) -> set[str]:
        return {*self.tolerance, *self.image_tolerance}

    def for_mean(self, metric: str, baseline: float) -> float:
        relative = RELATIVE_TOLERANCE * abs(baseline) if math.isfinite(baseline) else 0
        return self.tolerance.get(metric, TOLERANCES.get(metric, relative))

    def for_image(self, metric: str, baseline: float) -> float:
        return self.image_tolerance.get(metric, IMAGE_FACTOR * self.for_mean(metric, baseline))


def read_thresholds(given: Mapping[str, Any]) -> Thresholds:
    """Those given, over those in the nearest pyproject.toml, over the defaults."""
    merged: dict[str, Any] = {}
    for source, settings in (_from_pyproject(), ("", given)):
        for key, value in settings.items():
            name = key.replace("-", "_")
            value = _checked(name, value, source)
            merged[name] = merged.get(name, {}) | value if isinstance(value, dict) else value
    return Thresholds(**merged)


def _from_pyproject() -> tuple[str, dict[str, Any]]:
    paths = (folder / "pyproject.toml" for folder in (Path.cwd(), *Path.cwd().parents))
    if not (path := next(filter(Path.is_file, paths), None)):
        return "", {}
    try:
        return f"{path}: ", tomllib.loads(path.read_text("utf-8-sig")).get("tool", {}).get("srbench", {})
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from error


def _checked(name: str, value: Any, source: str) -> Any:
    names, shown = [each.name for each in fields(Thresholds)], name.replace("_", "-")
    if name not in names:
        raise InputError(f"{source}{unknown('threshold', shown, [each.replace('_', '-') for each in names])}")
    if name == "speed":
        if not isinstance(value, bool):
            raise InputError(f"{source}speed must be true or false.")
        return value
    by_metric = name.endswith("tolerance")
    numbers = dict(value) if by_metric and isinstance(value, Mapping) else {"psnr": value}
    least = 1 if name == "slowdown" else 0
    for number in numbers.values():
        if isinstance(number, bool) or not isinstance(number, int | float) or not least <= number < math.inf:
            raise InputError(f"{source}{shown} must be a number from {least} up, not {number!r}.")
    return numbers if by_metric else value
