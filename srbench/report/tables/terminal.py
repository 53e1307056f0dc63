"""Tables on stdout: styled and fitted to a terminal, or as plain lines in a pipe."""

from collections.abc import Collection, Iterable, Sequence

from rich import box
from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from srbench.report.tables.formatting import printable
from srbench.report.tables.layout import Table

# Wide enough that a piped row is one line, which grep and diff can use.
PIPED_WIDTH = 10_000
COLUMN_GAP = 2
# Text longer than this may wrap, if that keeps a table in one piece.
WRAP_TEXT_AT = 34
STYLES = {"": "", "best": "bold", "second": "underline", "failed": "bold red", "reported": "italic"}


def new_rich_table(headers: Sequence[str], numeric: Collection[str] = ()) -> RichTable:
    """In a narrow terminal its text wraps, and the columns whose headers are in `numeric` stay whole."""
    table = RichTable(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1), collapse_padding=True
    )
    for header in headers:
        if header in numeric:
            table.add_column(Text(header), justify="right", no_wrap=True, overflow="fold")
        else:
            table.add_column(Text(header), overflow="fold")
    return table


def print_rich_table(title: str, table: RichTable, notes: Iterable[str] = ()) -> None:
    console = Console()
    if not console.is_terminal:
        console.width = PIPED_WIDTH
    console.print(Text(title, "bold"), table, *(Text(note, "dim") for note in notes), sep="\n")


def as_text(tables: Iterable[Table], *, for_terminal: bool) -> str:
    """The tables are styled and fitted only if `for_terminal` is set and stdout is a terminal."""
    console = Console(force_terminal=None if for_terminal else False)
    if not console.is_terminal:
        return "\n".join(_as_plain_text(table) for table in tables)
    with console.capture() as captured:
        for index, table in enumerate(tables):
            if index > 0:
                console.print()
            _print_styled(console, table)
    return captured.get()


def _as_plain_text(table: Table) -> str:
    """One line for the header and one for each row, which grep and diff can use."""
    rows = [[printable(column.full_header) for column in table.columns]]
    rows += [[printable(cell.text) for cell in row] for row in table.rows]
    widths = [max(map(cell_len, texts)) for texts in zip(*rows, strict=True)]
    lines = [printable(table.title)]
    for row in rows:
        padded = [
            _pad(text, width, align_right=column.numeric)
            for text, width, column in zip(row, widths, table.columns, strict=True)
        ]
        lines.append((" " * COLUMN_GAP).join(padded).rstrip())
    lines += map(printable, table.notes)
    return "\n".join(lines) + "\n"


def _pad(text: str, width: int, *, align_right: bool) -> str:
    return " " * (width - cell_len(text)) + text if align_right else set_cell_size(text, width)


def _print_styled(console: Console, table: Table) -> None:
    console.print(Text(printable(table.title), "bold"))
    for index, part in enumerate(_split_to_fit(table, console.width)):
        if index > 0:
            console.print()
        console.print(_as_rich_table(table, part))
    for note in table.notes:
        console.print(Text(printable(note), "dim"))


def _split_to_fit(table: Table, terminal_width: int) -> list[list[int]]:
    """Splits a wide table into parts, given as column indices. Each part repeats the first column.

    A group of columns stays in one part, unless it is too wide even by itself.
    """
    widths = [_needed_width(table, index) for index in range(len(table.columns))]

    def fits(indices: list[int]) -> bool:
        return sum(widths[index] for index in indices) + COLUMN_GAP * (len(indices) - 1) <= terminal_width

    parts = [[0]]
    for group in _column_groups(table):
        pieces = [group] if fits([0, *group]) else [[index] for index in group]
        for piece in pieces:
            if len(parts[-1]) > 1 and not fits(parts[-1] + piece):
                parts.append([0])
            parts[-1] += piece
    return parts


def _column_groups(table: Table) -> list[list[int]]:
    """The indices of the columns after the first, by group."""
    groups: list[list[int]] = []
    for index in range(1, len(table.columns)):
        if not groups or table.columns[index].group != table.columns[index - 1].group:
            groups.append([])
        groups[-1].append(index)
    return groups


def _needed_width(table: Table, index: int) -> int:
    column = table.columns[index]
    longest = max(map(cell_len, [column.header, column.group, *(row[index].text for row in table.rows)]))
    return longest if column.numeric else min(longest, WRAP_TEXT_AT)


def _as_rich_table(table: Table, indices: list[int]) -> RichTable:
    columns = [table.columns[index] for index in indices]
    if any(column.group for column in columns):
        headers = [f"{printable(column.group)}\n{column.header}" for column in columns]
    else:
        headers = [column.header for column in columns]
    numeric = [header for header, column in zip(headers, columns, strict=True) if column.numeric]
    rich_table = new_rich_table(headers, numeric)
    for row in table.rows:
        cells = [row[index] for index in indices]
        rich_table.add_row(*(Text.assemble((printable(cell.text), STYLES[cell.mark])) for cell in cells))
    return rich_table
