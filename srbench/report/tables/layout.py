"""A table as plain text with marks. Each output format then draws it in its own way."""

from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

Mark = Literal["", "best", "second", "failed", "reported"]
"""How a cell stands out. `reported` is a figure from a paper, which srbench did not measure."""


@dataclass(frozen=True)
class TableCell:
    text: str
    mark: Mark = ""
    value: float | None = None
    """The number that the HTML page sorts by. It is None for text."""


EMPTY_CELL = TableCell("-")


@dataclass(frozen=True)
class TableColumn:
    header: str
    group: str = ""
    """A heading over several neighbouring columns, such as a data set's name."""
    numeric: bool = True
    lower_is_better: bool = False

    @property
    def full_header(self) -> str:
        return f"{self.group} {self.header}".strip()


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[TableColumn]
    rows: list[list[TableCell]]
    notes: list[str] = field(default_factory=list)

    @property
    def groups(self) -> list[tuple[str, int]]:
        """From left to right, each group's name and how many columns it spans."""
        names = (column.group for column in self.columns)
        return [(name, len(list(span))) for name, span in groupby(names)]
