"""The settings of `srbench train`. This imports no torch, so `--help` shows the defaults quickly."""

import math
import shlex
from dataclasses import dataclass, fields, replace
from pathlib import Path

from srbench.errors import InputError

DEFAULT_STEPS = {"pixel": 20_000, "adversarial": 1_000}
# How --minutes is divided between the stages.
SHARES_OF_TIME = {"pixel": 0.7, "adversarial": 0.3}


@dataclass(frozen=True, kw_only=True)
class TrainSettings:
    """The method, and one field for each flag of `srbench train`."""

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
        numbers = (self.rate, self.adversarial_rate, self.minutes or 0)
        if not all(math.isfinite(number) for number in numbers):
            raise InputError("--rate, --adversarial-rate and --minutes must be finite numbers.")

    def command(self) -> str:
        """The command that repeats this training, for the card.

        Cards are shared with others, so only the last part of each path is given.
        """
        words = ["srbench", "train", self.method]
        for option in fields(self):
            value = getattr(self, option.name)
            if option.name == "method" or value == option.default:
                continue
            flag = "--" + option.name.replace("_", "-")
            items = value if isinstance(value, tuple) else [value]
            for item in items:
                text = item.resolve().name if isinstance(item, Path) else str(item)
                words += [flag, text]
        return shlex.join(words)


@dataclass(frozen=True)
class StageSettings:
    """One stage's settings. Its budget is a number of steps, a number of seconds, or both."""

    name: str
    steps: int | None
    batch: int
    crop: int
    """The side of an LR crop."""
    rate: float
    seconds: float | None = None

    def progress(self, steps: int, seconds: float) -> float:
        """The share of the budget that is spent: of the steps or of the time, whichever is larger."""
        by_steps = steps / self.steps if self.steps else 0
        by_time = seconds / self.seconds if self.seconds else 0
        return max(by_steps, by_time)


def plan_stages(settings: TrainSettings, *, adversarial: bool) -> list[StageSettings]:
    """The stages to run, each with its budget. `adversarial` says whether the method has that stage."""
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
    total_share = sum(SHARES_OF_TIME[stage.name] for stage in stages)
    return [
        replace(stage, seconds=60 * settings.minutes * SHARES_OF_TIME[stage.name] / total_share)
        for stage in stages
    ]
