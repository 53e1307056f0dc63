"""How much worse a run may be before `srbench compare` fails it."""

import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from srbench.errors import InputError, unknown_name_error

DEFAULT_TOLERANCES = {"psnr": 0.02, "ssim": 0.0005, "lpips": 0.002, "niqe": 0.05, "spectrum": 0.1}
# For any other metric, as a share of the baseline's score. In MSE it is about 0.02 dB.
RELATIVE_TOLERANCE = 0.005
# By default, one image may worsen by this many times the mean's tolerance.
IMAGE_TOLERANCE_FACTOR = 5


@dataclass(frozen=True, kw_only=True)
class Thresholds:
    """Each field is the flag of that name of `srbench compare`."""

    tolerance: Mapping[str, float] = field(default_factory=dict)
    image_tolerance: Mapping[str, float] = field(default_factory=dict)
    slowdown: float = 1.5
    param_growth: float = 0.0
    speed: bool = True

    @property
    def named_metrics(self) -> set[str]:
        """The metrics for which the user set a tolerance."""
        return {*self.tolerance, *self.image_tolerance}

    def for_mean(self, metric: str, baseline: float) -> float:
        relative = RELATIVE_TOLERANCE * abs(baseline) if math.isfinite(baseline) else 0
        return self.tolerance.get(metric, DEFAULT_TOLERANCES.get(metric, relative))

    def for_image(self, metric: str, baseline: float) -> float:
        return self.image_tolerance.get(metric, IMAGE_TOLERANCE_FACTOR * self.for_mean(metric, baseline))


def read_thresholds(given: Mapping[str, Any]) -> Thresholds:
    """The given thresholds override those in the nearest pyproject.toml, which override the defaults."""
    merged = _read_pyproject()
    for name, value in _validate(given).items():
        if isinstance(value, dict):  # tolerances are overridden metric by metric
            value = merged.get(name, {}) | value
        merged[name] = value
    return Thresholds(**merged)


def _read_pyproject() -> dict[str, Any]:
    for folder in (Path.cwd(), *Path.cwd().parents):
        path = folder / "pyproject.toml"
        if not path.is_file():
            continue
        try:
            content = tomllib.loads(path.read_text("utf-8-sig"))
        except ValueError as error:
            raise InputError(f"{path} is not valid TOML: {error}.") from error
        try:
            return _validate(content.get("tool", {}).get("srbench", {}))
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    return {}


def _validate(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings as arguments for Thresholds. A name may be spelt with hyphens or with underscores."""
    flags = [each.name.replace("_", "-") for each in fields(Thresholds)]
    validated = {}
    for key, value in settings.items():
        flag = key.replace("_", "-")
        if flag not in flags:
            raise unknown_name_error("threshold", flag, flags)
        validated[flag.replace("-", "_")] = _validate_value(flag, value)
    return validated


def _validate_value(flag: str, value: Any) -> Any:
    if flag == "speed":
        if not isinstance(value, bool):
            raise InputError("speed must be true or false.")
        return value
    if flag.endswith("tolerance"):
        by_metric = value if isinstance(value, Mapping) else {"psnr": value}
        return {metric: _require_number(flag, number, least=0) for metric, number in by_metric.items()}
    return _require_number(flag, value, least=1 if flag == "slowdown" else 0)


def _require_number(flag: str, value: object, *, least: int) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value < math.inf:
        raise InputError(f"{flag} must be a number from {least} up, not {value!r}.")
    return value
