"""Merges runs into boards. Within a board, every score in a column can be ranked against the others."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from srbench.results.entries import FITTED, Entry, Hardware, entries_of
from srbench.results.folder import Results

# What must agree in run.json for two rows of one name to be one method.
IDENTITY = ("origin", "weights_sha256", "card", "spec")
MILLIDECIBEL = 10**0.0001 - 1


@dataclass(eq=False)
class Line:
    """One method's entries. Several runs may have measured it, on other data sets or other hardware."""

    name: str
    entries: list[Entry]

    def on(self, fingerprint: str, metric: str | None = None) -> Entry | None:
        """Its entry for a data set: the one with that metric, where there is one."""
        found = [entry for entry in self.entries if entry.row["fingerprint"] == fingerprint]
        return next((entry for entry in found if metric in entry.scores), found[0] if found else None)

    def score(self, fingerprint: str, metric: str) -> float:
        entry = self.on(fingerprint, metric)
        return entry.row[metric] if entry and metric in entry.scores else math.nan

    def fact(self, column: str) -> Any:
        """A column that is the same for all data sets. None where it is empty."""
        values = (entry.row[column] for entry in self.entries)
        return next((value for value in values if _is_set(value)), None)

    def speed(self, hardware: Hardware | None, column: str, fingerprint: str | None = None) -> float:
        """A zero-shot method's throughput differs between data sets, and is taken over all their images."""
        rows = {
            entry.row["fingerprint"]: entry.row
            for entry in reversed(self.entries)
            if entry.hardware(column) == hardware and _is_set(entry.row[column])
        }
        if not rows or not self.zero_shot or column not in FITTED:
            return next((row[column] for row in reversed(rows.values())), math.nan)
        chosen = [row for key, row in rows.items() if fingerprint in (None, key)]
        weights = [row["images"] / (row["images_per_s"] if column != "fit_s" else 1) for row in chosen]
        return sum(row[column] * w for row, w in zip(chosen, weights, strict=True)) / (
            sum(weights) or math.nan
        )

    @property
    def zero_shot(self) -> bool:
        return bool(self.entries[0].method.get("zero_shot"))

    def overlap(self, entries: list[Entry]) -> list[tuple[Entry, Entry]]:
        """Its entries and these, paired where they are for one data set."""
        return [(a, b) for a in self.entries for b in entries if a.row["fingerprint"] == b.row["fingerprint"]]

    def admits(self, entries: list[Entry]) -> bool:
        """Whether one run's entries for a method are this same method's."""
        first = self.entries[0]
        if not all(_same_record(first, entry) for entry in entries):
            return False
        overlap = self.overlap(entries)
        return all(_same_scores(*pair) for pair in overlap) if overlap else _is_on_record(first)


@dataclass(eq=False)
class Board:
    blocks: list[Entry] = field(default_factory=list)
    """The first entry of each run and data set."""
    lines: list[Line] = field(default_factory=list)
    reason: str = ""
    """Why it stands apart from the first board."""

    @property
    def title(self) -> str:
        return "x{scale}, protocol {protocol}, {degradation} LR".format_map(self.blocks[0].row)

    @property
    def datasets(self) -> dict[str, str]:
        """Each fingerprint's name."""
        names: dict[str, str] = {}
        for block in self.blocks:
            names.setdefault(block.row["fingerprint"], block.row["dataset"])
        return names

    @property
    def metrics(self) -> dict[str, dict[str, Any]]:
        """Those that any of its runs asked for."""
        return {name: metric for block in self.blocks for name, metric in block.metrics.items()}

    def hardware(self, column: str) -> list[Hardware]:
        timed = (entry for line in self.lines for entry in line.entries if _is_set(entry.row[column]))
        return list(dict.fromkeys(entry.hardware(column) for entry in timed))

    def objections(self, entry: Entry) -> list[str]:
        return list(dict.fromkeys(reason for block in self.blocks for reason in entry.differences(block)))

    def add(self, entries: list[Entry]) -> None:
        """One run's entries for a method stay together. Where two lines might be theirs, they get a third."""
        admitting = [line for line in self.lines if line.admits(entries)]
        confirmed = [line for line in admitting if line.overlap(entries)]
        if not confirmed and len(admitting) != 1:
            self.lines.append(Line(entries[0].row["method"], entries))
            return
        line, *others = confirmed or admitting
        line.entries += entries
        for other in others:  # these entries may be the link between two earlier runs
            if line.admits(other.entries):
                line.entries += other.entries
                self.lines.remove(other)


def merge(runs: Mapping[str, Results]) -> list[Board]:
    boards: list[Board] = []
    for name, run in runs.items():
        entries = entries_of(run, name)
        placed: dict[tuple[Board, str], list[Entry]] = defaultdict(list)
        for dataset in run.manifest["datasets"]:
            block = [entry for entry in entries if entry.row["dataset"] == dataset]
            board = next((board for board in boards if not board.objections(block[0])), None)
            if board is None:
                boards.append(
                    board := Board(reason="; ".join(boards[0].objections(block[0])) if boards else "")
                )
            board.blocks.append(block[0])
            for entry in block:
                placed[board, entry.row["method"]].append(entry)
        for (board, _), of_method in placed.items():
            board.add(of_method)
    for board in boards:
        _tell_apart(board.lines)
    return boards


def _is_set(value: object) -> bool:
    return value not in (None, "") and value == value


def _same_record(a: Entry, b: Entry) -> bool:
    sizes = [(a.row[key], b.row[key]) for key in ("params", "macs")]
    return (
        a.row["method"] == b.row["method"]
        and all(a.method.get(key) == b.method.get(key) for key in IDENTITY)
        and all(ours == theirs for ours, theirs in sizes if None not in (ours, theirs))
    )


def _is_on_record(entry: Entry) -> bool:
    """Whether run.json says what ran. It cannot for a function, or for a folder that may be refilled."""
    return "outputs_sha256" not in entry.method and bool(entry.method["plugin"] or entry.row["params"])


def _same_scores(a: Entry, b: Entry) -> bool:
    """To a digit more than is shown, which the same weights reach on any device."""
    metrics = a.metrics.keys() & b.metrics.keys() & a.scores.keys()
    # Every run stores MSE, so two that were asked for different metrics can still be told apart.
    if not metrics and a.scores and not math.isclose(a.row["mse"], b.row["mse"], rel_tol=MILLIDECIBEL):
        return False
    return (a.row["status"], a.row["seeds"]) == (b.row["status"], b.row["seeds"]) and all(
        math.isclose(a.row[name], b.row[name], abs_tol=10 ** -(a.metrics[name]["decimals"] + 1))
        for name in metrics
    )


def _tell_apart(lines: list[Line]) -> None:
    counts = Counter(line.name for line in lines)
    for line in lines:
        if counts[line.name] > 1:
            line.name = f"{line.name} ({line.entries[0].run_name})"
