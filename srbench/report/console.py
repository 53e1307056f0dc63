"""How every table looks on stdout."""

from collections.abc import Collection, Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

# Wide enough that a piped row is one line, which grep and diff can use.
PIPED_WIDTH = 10_000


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
