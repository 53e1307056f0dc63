"""What `srbench train` is asked to do. Imports no torch, so the command's help can show the defaults."""

import math
import shlex
from dataclasses import dataclass, fields, replace
from pathlib import Path

from srbench.errors import InputError

DEFAULT_STEPS = {"pixel": 20_000, "adversarial": 1_000}
SHARES_OF_TIME = {"pixel": 0.7, "adversarial": 0.3}


@dataclass(frozen=True, kw_only=True)
class TrainSettings:
    method: str
    data: Path
    out: Path
    scale: int = 4
    init: Path | None = None
    steps: int | None = None
    batch: int = 8
    crop: int = 24
    rate: float = 3e-3
    adversarial_steps: int | None = None
    adversarial_batch: int = 4
    adversarial_crop: int = 16
    adversarial_rate: float = 1e-5
    minutes: float | None = None
    holdout: tuple[str, ...] = ()
    data_name: str | None = None
    data_terms: str | None = None
    seed: int = 0
    device: str = "auto"

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, (self.rate, self.adversarial_rate, self.minutes or 0))):
            raise InputError("--rate, --adversarial-rate and --minutes must be finite numbers.")

    def command(self) -> str:
        """The command that repeats this training. Cards get shared, so paths keep only their last part."""
        words = ["srbench", "train", self.method]
        for option in fields(self)[1:]:
            value = getattr(self, option.name)
            if value == option.default:
                continue
            for item in value if isinstance(value, tuple) else [value]:
                text = item.resolve().name if isinstance(item, Path) else str(item)
                words += [f"--{option.name.replace('_', '-')}", text]
        return shlex.join(words)


@dataclass(frozen=True)
class StageSettings:
    name: str
    steps: int | None
    batch: int
    crop: int
    """The side of an LR crop."""
    rate: float
    seconds: float | None = None

    def progress(self, steps: int, seconds: float) -> float:
        """The share of the budget that is spent, by steps or by time, whichever is further."""
        return max(steps / self.steps if self.steps else 0, seconds / self.seconds if self.seconds else 0)


def plan_stages(settings: TrainSettings, *, adversarial: bool) -> list[StageSettings]:
    stages = [StageSettings("pixel", settings.steps, settings.batch, settings.crop, settings.rate)]
    if adversarial:
        stages.append(
            StageSettings(
                "adversarial",
                settings.adversarial_steps,
                settings.adversarial_batch,
                settings.adversarial_crop,
                settings.adversarial_rate,
            )
        )
    stages = [stage for stage in stages if stage.steps != 0]
    if settings.minutes is None:
        return [replace(stage, steps=stage.steps or DEFAULT_STEPS[stage.name]) for stage in stages]
    shares = sum(SHARES_OF_TIME[stage.name] for stage in stages)
    return [
        replace(stage, seconds=60 * settings.minutes * SHARES_OF_TIME[stage.name] / shares)
        for stage in stages
    ]
