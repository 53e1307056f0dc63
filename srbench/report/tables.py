"""A table as plain text and marks, which each format then draws in its own way."""

import math
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

Mark = Literal["", "best", "second", "failed", "reported"]
NOTHING = "-"
FIT_MARK = "*"
FIT_NOTE = f"{FIT_MARK} Includes fitting each image, and is timed on the data sets' own images."


@dataclass(frozen=True)
class Cell:
    text: str
    mark: Mark = ""
    value: float | None = None
    """What a number sorts by."""


@dataclass(frozen=True)
class Column:
    header: str
    group: str = ""
    numeric: bool = True
    lower_first: bool = False

    @property
    def full_header(self) -> str:
        return f"{self.group} {self.header}".strip()


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[Column]
    rows: list[list[Cell]]
    notes: list[str] = field(default_factory=list)

    @property
    def groups(self) -> list[tuple[str, int]]:
        """Each run of columns under one group's name, and its length."""
        return [(name, len(list(each))) for name, each in groupby(column.group for column in self.columns)]


def printable(text: str) -> str:
    """A line break or an escape code in a name would break out of its cell."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def three_digits(value: float) -> str:
    if math.isnan(value):
        return NOTHING
    return f"{value:,.{max(0, 2 - math.floor(math.log10(value))) if value else 0}f}"


def abbreviated(count: float) -> str:
    """As in 1.52M."""
    power = min(4, int(math.log10(max(float(f"{count:.3g}"), 1)) // 3))
    return three_digits(float(f"{count:.3g}") / 1000**power) + "kMGT"[power - 1] if power else f"{count:.0f}"
