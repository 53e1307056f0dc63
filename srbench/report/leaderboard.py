"""`srbench.leaderboard`: runs merged into one of the text formats."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict

from srbench.errors import look_up
from srbench.report.board_tables import board_tables
from srbench.report.console import tables_text
from srbench.report.markup import LATEX_PREAMBLE, latex, markdown
from srbench.report.records import as_csv, as_json
from srbench.report.view import View, published
from srbench.results.boards import Board, Line, merge
from srbench.results.entries import AnyRun, Entry, open_runs
from srbench.results.statistics import seed_spread
from srbench.results.tables import Row
from srbench.specs import split_names

FORMATS = ("table", "csv", "json", "md", "latex")
# Whatever columns are chosen, a row still says what it is and what it may be ranked with.
ALWAYS = (
    "method",
    "dataset",
    "scale",
    "protocol",
    "degradation",
    "seeds",
    "status",
    "fit_device",
    "device",
    "precision",
    "tile",
    "origin",
    "fingerprint",
)


def leaderboard(
    runs: AnyRun | Iterable[AnyRun],
    format: str = "table",
    *,
    columns: str | Iterable[str] | None = None,
    sort: str | None = None,
    reported: bool = False,
    against: str | None = None,
    for_terminal: bool = False,
) -> str:
    """Takes the flags of `srbench leaderboard`. `for_terminal` styles a table and fits it to stdout."""
    look_up("format", format, dict.fromkeys(FORMATS))
    view = View(columns=split_names(columns or ()) or None, sort=sort, reported=reported, against=against)
    boards = merge(open_runs(runs))
    view.check(boards)
    if format in ("csv", "json"):
        rows = list(_records(boards, view))
        columns = list(dict.fromkeys(column for row in rows for column in row))
        return (as_csv if format == "csv" else as_json)([dict.fromkeys(columns) | row for row in rows])
    tables = [table for board in boards for table in board_tables(board, view)]
    if format == "table":
        return tables_text(tables, for_terminal=for_terminal)
    return "\n".join(map(markdown, tables) if format == "md" else [LATEX_PREAMBLE, *map(latex, tables)])


def _records(boards: list[Board], view: View) -> Iterator[Row]:
    """Every row of every summary.csv: in the runs' own order, unless the user asked for another."""
    several_runs = len({block.run_name for board in boards for block in board.blocks}) > 1
    for number, board in enumerate(boards, start=1):
        for line in view.lines(board) if view.sort else board.lines:
            for entry in line.entries:
                row = {
                    k: v for k, v in entry.row.items() if not view.columns or k in (*ALWAYS, *view.columns)
                }
                row |= {"run": entry.run_name} if several_runs else {}
                row |= {"table": number} if len(boards) > 1 else {}
                yield row | _additions(board, line, entry, view)


def _additions(board: Board, line: Line, entry: Entry, view: View) -> Row:
    row: Row = {}
    for name in view.metrics(board):
        if name in entry.scores and entry.row["seeds"] > 1:
            row[f"{name}_seed_sd"] = seed_spread(entry.scores[name])
        if gap := view.difference(board, line, entry.row["fingerprint"], name):
            row |= {f"{name}_difference_{key}": value for key, value in asdict(gap).items()}
    if view.reported:
        row |= {f"reported_{key}": published(entry).get(key) for key in ("psnr", "ssim", "source")}
    return row
