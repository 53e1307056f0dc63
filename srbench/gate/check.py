"""The outcome of one of the gate's checks."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Check:
    """One thing that the gate checked for one method."""

    method: str
    """The method's name, which is its label if it has one."""
    dataset: str
    """The data set's name in the baseline. It is empty for a method's parameters and speed."""
    name: str
    """What was checked: a metric such as `psnr`, `psnr, worst image`, `parameters`, `speed`, `fit time`, or
    `row` where one of the runs has no scores for the method on the data set."""
    status: Literal["passed", "failed", "skipped"]
    """Only `failed` makes the comparison fail."""
    detail: str
    """What was found, or why the check was skipped, in words."""
    base: float | None = None
    """The baseline's value, where the check compares two numbers."""
    new: float | None = None
    """The new run's value."""
    image: str | None = None
    """The worst image's name, for a check of the worst image."""


def passed_if(condition: object) -> Literal["passed", "failed"]:
    return "passed" if condition else "failed"
