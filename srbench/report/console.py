"""How every table looks on stdout."""

from collections.abc import Collection, Iterable, Sequence
from itertools import groupby

from rich import box
from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.table import Table
from rich.text import Text

from srbench.report import tables
from srbench.report.tables import printable

# Wide enough that a piped row is one line, which grep and diff can use.
PIPED_WIDTH = 10_000
GAP = 2
# Longer text may fold, to keep a table in one piece.
FOLD_AT = 34
STYLES = {"": "", "best": "bold", "second": "underline", "failed": "bold red", "reported": "italic"}


def new_table(headers: Sequence[str], numbers: Collection[str] = ()) -> Table:
    """Where the terminal is narrow, text folds and numbers stay whole."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1), collapse_padding=True)
    for header in headers:
        number = header in numbers
        table.add_column(Text(header), justify="right" if number else "left", no_wrap=number, overflow="fold")
    return table


def show(title: str, table: Table, notes: Iterable[str] = ()) -> None:
    console = Console()
    if not console.is_terminal:
        console.width = PIPED_WIDTH
    console.print(Text(title, "bold"), table, *(Text(note, "dim") for note in notes), sep="\n")


def tables_text(shown: Iterable[tables.Table], *, for_terminal: bool) -> str:
    console = Console(force_terminal=None if for_terminal else False)
    if not console.is_terminal:
        return "\n".join(_plain(table) for table in shown)
    with console.capture() as captured:
        for index, table in enumerate(shown):
            console.print(Text("\n" * (index > 0) + printable(table.title), "bold"))
            for part, indices in enumerate(_parts(table, console.width)):
                console.print(*["\n"] * (part > 0), _drawn(table, indices), sep="", end="")
            for note in table.notes:
                console.print(Text(printable(note), "dim"))
    return captured.get()


def _plain(table: tables.Table) -> str:
    """One line for each row, and one for the header, which grep and diff can use."""
    lines = [
        [column.full_header for column in table.columns],
        *([cell.text for cell in row] for row in table.rows),
    ]
    lines = [list(map(printable, line)) for line in lines]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    padded = [
        "  ".join(
            " " * (width - cell_len(text)) + text if column.numeric else set_cell_size(text, width)
            for text, width, column in zip(line, widths, table.columns, strict=True)
        ).rstrip()
        for line in lines
    ]
    return "\n".join([printable(table.title), *padded, *map(printable, table.notes)]) + "\n"


def _parts(table: tables.Table, width: int) -> list[list[int]]:
    """Splits a wide table between its groups. Each part repeats the first column."""
    needs = []
    for index, column in enumerate(table.columns):
        longest = max(map(cell_len, [column.header, column.group, *(row[index].text for row in table.rows)]))
        needs.append(GAP + (longest if column.numeric else min(longest, FOLD_AT)))
    parts, start = [[0]], 1
    for _, group in groupby(table.columns[1:], key=lambda column: column.group):
        indices = list(range(start, start := start + len(list(group))))
        fits_alone = sum(needs[index] for index in [0, *indices]) <= width + GAP
        for unit in [indices] if fits_alone else [[index] for index in indices]:
            if parts[-1][1:] and sum(needs[index] for index in parts[-1] + unit) > width + GAP:
                parts.append([0])
            parts[-1] += unit
    return parts


def _drawn(table: tables.Table, indices: list[int]) -> Table:
    columns = [table.columns[index] for index in indices]
    grouped = any(column.group for column in columns)
    headers = [f"{printable(column.group)}\n" * grouped + column.header for column in columns]
    drawn = new_table(
        headers, [header for header, column in zip(headers, columns, strict=True) if column.numeric]
    )
    for row in table.rows:
        drawn.add_row(*(Text.assemble((printable(row[i].text), STYLES[row[i].mark])) for i in indices))
    return drawn
