"""A leaderboard's main table: methods are rows, and data sets are groups of columns."""

import math
from collections import defaultdict
from string import ascii_uppercase

from srbench.errors import join_with_and
from srbench.report.tables.formatting import abbreviated, three_digits
from srbench.report.tables.layout import EMPTY_CELL, Table, TableCell, TableColumn
from srbench.report.tables.options import (
    SIZE_COLUMNS,
    SPEED_COLUMNS,
    TEXT_COLUMNS,
    LeaderboardOptions,
    is_throughput,
)
from srbench.report.tables.ranking import marks_by_score, sorted_rows
from srbench.report.tables.reported import REPORTED_METRICS, reported_scores
from srbench.results.leaderboards import Leaderboard, LeaderboardRow
from srbench.results.measurements import TimingSetup
from srbench.results.records import MetricRecord
from srbench.results.statistics import seed_spread

FIT_MARK = "*"
FIT_NOTE = f"{FIT_MARK} Includes fitting each image, and is timed on the data sets' own images."
# A longer description of the training data moves into a note.
LONGEST_TRAINING_DATA = 16
# Two runs' latencies for one method get a note if they differ by more than this factor.
NOTABLE_LATENCY_RATIO = 1.25


def score_table(leaderboard: Leaderboard, options: LeaderboardOptions, *, exact_sizes: bool = False) -> Table:
    """`exact_sizes` writes 12,809 parameters in place of 12.8k."""
    builder = _ScoreTableBuilder(leaderboard, sorted_rows(leaderboard, options))
    if leaderboard.why_separate:
        builder.note(f"Not comparable with the first table: {leaderboard.why_separate}.")
    builder.add_names()
    for fingerprint, dataset in leaderboard.datasets.items():
        for name, metric in options.metrics(leaderboard).items():
            builder.add_scores(fingerprint, dataset, name, metric)
            if options.reported and name in REPORTED_METRICS:
                builder.add_reported_scores(fingerprint, dataset, name, metric)
    for column in options.method_columns():
        if column in SPEED_COLUMNS:
            builder.add_speeds(column)
        elif column in SIZE_COLUMNS:
            builder.add_sizes(column, exact=exact_sizes)
        else:
            builder.add_texts(column)
    builder.note_how_methods_ran()
    builder.note_why_rows_are_apart()
    return builder.table


class _ScoreTableBuilder:
    """Fills a table column by column, and collects the notes that the columns need."""

    def __init__(self, leaderboard: Leaderboard, rows: list[LeaderboardRow]) -> None:
        self.leaderboard = leaderboard
        self.rows = rows
        self.table = Table(leaderboard.title, [], [[] for _ in rows])
        self.speed_input = f"{leaderboard.speed_input.width}x{leaderboard.speed_input.height}"

    def note(self, text: str) -> None:
        if text not in self.table.notes:
            self.table.notes.append(text)

    def _add(self, column: TableColumn, cells: list[TableCell]) -> None:
        self.table.columns.append(column)
        for row, cell in zip(self.table.rows, cells, strict=True):
            row.append(cell)

    def add_names(self) -> None:
        self._add(TableColumn("Method", numeric=False), [TableCell(row.name) for row in self.rows])

    def add_scores(self, fingerprint: str, dataset: str, name: str, metric: MetricRecord) -> None:
        # Ranked by the digits shown, so that two figures that look equal get the same mark.
        rounded = [round(row.score(fingerprint, name), metric.decimals) for row in self.rows]
        marks = marks_by_score(rounded, higher_is_better=metric.higher_is_better)
        cells = []
        for row, score in zip(self.rows, rounded, strict=True):
            measurement = row.measurement_on(fingerprint, name)
            if measurement and measurement.failed:
                cells.append(TableCell("failed", "failed"))
            elif measurement is None or name not in measurement.image_scores:
                cells.append(EMPTY_CELL)
            else:
                text = f"{score:.{metric.decimals}f}"
                if (spread := seed_spread(measurement.image_scores[name])) > 0:
                    text += f" ±{spread:.{metric.decimals}f}"
                    self.note(
                        f"± is the standard deviation of the mean over {measurement.summary.seeds} seeds."
                    )
                cells.append(TableCell(text, marks.get(score, ""), measurement.summary.scores[name]))
        self._add(TableColumn(name.upper(), dataset, lower_is_better=not metric.higher_is_better), cells)

    def add_reported_scores(self, fingerprint: str, dataset: str, name: str, metric: MetricRecord) -> None:
        """Adds a column only if some paper reports this metric on this data set."""
        cells = []
        for row in self.rows:
            published = reported_scores(row.measurement_on(fingerprint))
            score = getattr(published, name) if published else None
            cells.append(
                TableCell(f"{score:.{metric.decimals}f}", "reported", score) if score else EMPTY_CELL
            )
        if any(cell is not EMPTY_CELL for cell in cells):
            self._add(TableColumn("reported", dataset), cells)
            self._note_reported_sources()

    def _note_reported_sources(self) -> None:
        self.note(
            "Reported figures are from others' weights and protocols (mostly luma), and are not ranked."
        )
        source_by_row = {}
        for row in self.rows:
            for measurement in row.measurements:
                if published := reported_scores(measurement):
                    source_by_row[row.name] = published.source
        for source in dict.fromkeys(source_by_row.values()):
            names = [name for name, its_source in source_by_row.items() if its_source == source]
            self.note(f"Reported for {', '.join(names)}: {source}.")

    def add_speeds(self, column: str) -> None:
        """Adds a column for each timing setup, so that speeds from different hardware are never ranked."""
        setups = self.leaderboard.timing_setups(column)
        for index, setup in enumerate(setups):
            header = SPEED_COLUMNS[column]
            if len(setups) > 1:
                header += f" ({index + 1})"
            self.note(f"{header}: {self._describe_timing(column, setup, earlier=setups[:index])}.")
            cells = []
            for row in self.rows:
                cells.append(self._speed_cell(row, setup, column))
                self._note_differing_latencies(row, setup)
            self._add(TableColumn(header, lower_is_better=not is_throughput(column)), cells)

    def _describe_timing(self, column: str, setup: TimingSetup, earlier: list[TimingSetup]) -> str:
        parts = []
        if column != "fit_s":  # a fit is timed on the data sets' own images
            parts.append(f"{self.speed_input} input")
            if "batch" not in column:
                parts.append("batch 1")
        text = ", ".join([*parts, setup.mode, f"on {setup.device}"])
        if any((other.device, other.mode) == (setup.device, setup.mode) for other in earlier):
            text += "; maybe another processor of that name"
        return text

    def _speed_cell(self, row: LeaderboardRow, setup: TimingSetup, column: str) -> TableCell:
        speed = row.speed(setup, column)
        if math.isnan(speed):
            return EMPTY_CELL
        text = three_digits(speed)
        if row.speed_includes_fit(column):
            text += FIT_MARK
            self.note(FIT_NOTE)
        return TableCell(text, value=speed)

    def _note_differing_latencies(self, row: LeaderboardRow, setup: TimingSetup) -> None:
        by_run = {}
        for measurement in row.measurements:
            if measurement.summary.latency_ms is not None and measurement.timing_setup() == setup:
                by_run[measurement.run_name] = measurement.summary.latency_ms
        if by_run and max(by_run.values()) > NOTABLE_LATENCY_RATIO * min(by_run.values()):
            latencies = ", ".join(f"{three_digits(ms)} ms in {run}" for run, ms in by_run.items())
            self.note(f"A pass of {row.name} took {latencies}. The first is shown.")

    def add_sizes(self, column: str, *, exact: bool) -> None:
        if column == "macs":
            self.note(f"MACs: convolutions, matrix products and attention, on a {self.speed_input} input.")
        cells = []
        for row in self.rows:
            count = row.method_column(column)
            if count is None:
                cells.append(EMPTY_CELL)
            else:
                cells.append(TableCell(f"{count:,}" if exact else abbreviated(count), value=count))
        self._add(TableColumn(SIZE_COLUMNS[column], lower_is_better=True), cells)

    def add_texts(self, column: str) -> None:
        texts = [row.method_column(column) or EMPTY_CELL.text for row in self.rows]
        if column == "training_data":
            texts = self._move_long_texts_to_notes(texts)
        self._add(TableColumn(TEXT_COLUMNS[column], numeric=False), [TableCell(text) for text in texts])

    def _move_long_texts_to_notes(self, texts: list[str]) -> list[str]:
        """Replaces them with `data A`, `data B` and so on."""
        long_texts = dict.fromkeys(text for text in texts if len(text) > LONGEST_TRAINING_DATA)
        labels = {text: f"data {letter}" for text, letter in zip(long_texts, ascii_uppercase, strict=False)}
        for text, label in labels.items():
            self.note(f"{label}: {text}.")
        return [labels.get(text, text) for text in texts]

    def note_how_methods_ran(self) -> None:
        """Notes each failure, and which methods ran in a lower precision or in tiles."""
        names_by_mode: dict[str, list[str]] = defaultdict(list)
        for row in self.rows:
            for measurement in row.measurements:
                summary = measurement.summary
                if summary.error:
                    self.note(f"{row.name} failed at {summary.error}.")
                if summary.precision != "fp32":
                    names_by_mode[summary.precision].append(row.name)
                if summary.tile:
                    names_by_mode[f"tiles of {summary.tile} px"].append(row.name)
        for mode, names in names_by_mode.items():
            self.note(f"{', '.join(dict.fromkeys(names))} ran in {mode}.")

    def note_why_rows_are_apart(self) -> None:
        """Says how each further row of one method name differs from the first, where the runs record that."""
        first_rows: dict[str, LeaderboardRow] = {}
        for row in self.rows:
            first = first_rows.setdefault(row.method_name, row)
            ours, theirs = (each.measurements[0].method.identity for each in (row, first))
            if row is first or ours is None or theirs is None:
                continue
            if changes := ours.changes(theirs):
                reason = f"differ in their {join_with_and(changes)}"
            elif ours.is_same_method(theirs):
                reason = "are the same method, but its runs disagree on a score or on the seeds"
            else:
                reason = "cannot be shown to be the same method"
            self.note(f"The rows {first.name} and {row.name} {reason}.")
