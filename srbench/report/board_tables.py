"""A board as tables for people: methods are rows, and data sets are column groups."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import Any

from srbench.report.tables import (
    FIT_MARK,
    FIT_NOTE,
    NOTHING,
    Cell,
    Column,
    Mark,
    Table,
    abbreviated,
    three_digits,
)
from srbench.report.view import SIZES, SPEEDS, TEXTS, View, published
from srbench.results.boards import Board, Line
from srbench.results.entries import FITTED, Hardware
from srbench.results.statistics import CONFIDENCE, seed_spread

LONGEST_DATA_NAME = 16
NOTABLE_RATIO = 1.25
EMPTY = Cell(NOTHING)

Filled = tuple[Column, list[Cell]]


def board_tables(board: Board, view: View) -> list[Table]:
    scores = ScoreTable(board, view, view.lines(board)).table()
    differences = _differences(board, view)
    return [scores, differences] if differences.rows else [scores]


@dataclass
class ScoreTable:
    board: Board
    view: View
    lines: list[Line]
    notes: dict[str, None] = field(default_factory=dict)

    def table(self) -> Table:
        if self.board.reason:
            self._note(f"Not comparable with the first table: {self.board.reason}.")
        filled = [(Column("Method", numeric=False), [Cell(line.name) for line in self.lines])]
        for fingerprint, dataset in self.board.datasets.items():
            for name, metric in self.view.metrics(self.board).items():
                filled.append(self._scores(fingerprint, dataset, name, metric))
                filled += self._reported(fingerprint, dataset, name, metric) if self.view.reported else []
        for name in self.view.facts():
            filled += self._speeds(name) if name in SPEEDS else [self._fact(name)]
        for line in self.lines:
            for row in (entry.row for entry in line.entries):
                if row["error"]:
                    self._note(f"{line.name} failed at {row['error']}.")
                if row["precision"] != "fp32":
                    self._note(f"{line.name} ran in {row['precision']}.")
                if row["tile"]:
                    self._note(f"{line.name} ran in tiles of {row['tile']} px.")
        columns, cells = zip(*filled, strict=True)
        return Table(
            self.board.title, list(columns), list(map(list, zip(*cells, strict=True))), list(self.notes)
        )

    def _scores(self, fingerprint: str, dataset: str, name: str, metric: dict[str, Any]) -> Filled:
        digits, higher = metric["decimals"], metric["higher_is_better"]
        # Ranked as shown, so that two equal figures never look different.
        shown = [round(line.score(fingerprint, name), digits) for line in self.lines]
        measured = [value for value in shown if not math.isnan(value)]
        places: list[Mark] = ["best", "second"]
        marks = dict(zip(sorted(set(measured), reverse=higher), places[: len(measured) - 1], strict=False))
        cells = []
        for line, value in zip(self.lines, shown, strict=True):
            entry = line.on(fingerprint, name)
            if entry is None or name not in entry.scores:
                cells.append(Cell("failed", "failed") if entry and not entry.scores else EMPTY)
                continue
            text = f"{value:.{digits}f}"
            if (spread := seed_spread(entry.scores[name])) > 0:
                text += f" ±{spread:.{digits}f}"
                self._note(f"± is the standard deviation of the mean over {entry.row['seeds']} seeds.")
            cells.append(Cell(text, marks.get(value, ""), entry.row[name]))
        return Column(name.upper(), dataset, lower_first=not higher), cells

    def _reported(
        self, fingerprint: str, dataset: str, name: str, metric: dict[str, Any]
    ) -> Iterator[Filled]:
        claims = [published(entry) if (entry := line.on(fingerprint)) else {} for line in self.lines]
        values = [claim.get(name) if name in ("psnr", "ssim") else None for claim in claims]
        if not any(values):
            return
        self._note(
            "Reported figures are from others' weights and protocols (mostly luma), and are not ranked."
        )
        sources = {line.name: p["source"] for line in self.lines for e in line.entries if (p := published(e))}
        for source in dict.fromkeys(sources.values()):
            self._note(
                f"Reported for {', '.join(name for name in sources if sources[name] == source)}: {source}."
            )
        cells = [Cell(f"{v:.{metric['decimals']}f}", "reported", v) if v else EMPTY for v in values]
        yield Column("reported", dataset), cells

    def _speeds(self, name: str) -> Iterator[Filled]:
        """A column for each kind of hardware, so that no two are ever ranked together."""
        hardware, size = self.board.hardware(name), self._speed_input()
        for index, each in enumerate(hardware, start=1):
            tag = f" ({index})" * (len(hardware) > 1)
            given = "" if name == "fit_s" else f"{size} input, {'' if 'batch' in name else 'batch 1, '}"
            alike = any(other[:2] == each[:2] for other in hardware[: index - 1])
            device = each.device + "; maybe another processor of that name" * alike
            self._note(f"{SPEEDS[name]}{tag}: {given}{each.mode}, on {device}.")
            cells = []
            for line in self.lines:
                value = line.speed(each, name)
                fitted = line.zero_shot and name in FITTED and not math.isnan(value)
                if fitted:
                    self._note(FIT_NOTE)
                self._note_other_timings(line, each)
                cells.append(
                    EMPTY if math.isnan(value) else Cell(three_digits(value) + FIT_MARK * fitted, value=value)
                )
            yield Column(SPEEDS[name] + tag, lower_first=not name.endswith("_per_s")), cells

    def _note_other_timings(self, line: Line, hardware: Hardware) -> None:
        latencies = {e.run_name: e.row["latency_ms"] for e in line.entries if e.hardware() == hardware}
        timed = {run: ms for run, ms in latencies.items() if not math.isnan(ms)}
        if timed and max(timed.values()) > NOTABLE_RATIO * min(timed.values()):
            each = ", ".join(f"{three_digits(ms)} ms in {run}" for run, ms in timed.items())
            self._note(f"A pass of {line.name} took {each}. The first is shown.")

    def _fact(self, name: str) -> Filled:
        values = [line.fact(name) for line in self.lines]
        if name in SIZES:
            if name == "macs":
                self._note(
                    f"MACs: convolutions, matrix products and attention, on a {self._speed_input()} input."
                )
            cells = [EMPTY if value is None else Cell(abbreviated(value), value=value) for value in values]
            return Column(SIZES[name], lower_first=True), cells
        long_names = dict.fromkeys(
            v for v in values if name == "training_data" and v and len(v) > LONGEST_DATA_NAME
        )
        short = {value: f"data {letter}" for value, letter in zip(long_names, ascii_uppercase, strict=False)}
        for value, key in short.items():
            self._note(f"{key}: {value}.")
        return Column(TEXTS[name], numeric=False), [
            Cell(short.get(value, value or NOTHING)) for value in values
        ]

    def _speed_input(self) -> str:
        return "{width}x{height}".format_map(self.board.blocks[0].run.manifest["speed_input"])

    def _note(self, text: str) -> None:
        self.notes[text] = None


def _differences(board: Board, view: View) -> Table:
    """For the first metric shown."""
    name, metric = next(iter((view.metrics(board) or board.metrics).items()))
    columns = [Column("Method", numeric=False)]
    for dataset in board.datasets.values():
        columns += [Column(header, dataset) for header in ("Mean", f"{CONFIDENCE:.0%} interval", "Won-lost")]
    rows = []
    for line in view.lines(board):
        cells = []
        for fingerprint in board.datasets:
            if not (gap := view.difference(board, line, fingerprint, name)):
                cells += [EMPTY] * 3
                continue
            mean, low, high = (f"{value:+z.{metric['decimals']}f}" for value in (gap.mean, gap.low, gap.high))
            cells.append(Cell(mean, value=gap.mean))
            cells.append(EMPTY if math.isnan(gap.low) else Cell(f"{low} to {high}", value=gap.low))
            cells.append(Cell(f"{gap.wins}-{gap.losses}", value=gap.wins - gap.losses))
        if any(cell is not EMPTY for cell in cells):
            rows.append([Cell(line.name), *cells])
    note = "Paired over images, with Student's t. An interval that holds 0 does not show a difference."
    return Table(f"Difference in {name.upper()} from {view.against}; {board.title}", columns, rows, [note])
