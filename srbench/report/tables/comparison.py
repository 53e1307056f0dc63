"""The gate's comparison of two runs, as tables."""

from collections import Counter, defaultdict

from srbench.errors import short_list
from srbench.gate.check import Check
from srbench.gate.compare import Comparison
from srbench.report.tables.formatting import three_digits
from srbench.report.tables.layout import EMPTY_CELL, Table, TableCell, TableColumn
from srbench.results.measurements import requested_metrics

# How the note on a skipped check begins, by the check's name. Any other check is named after a metric.
SKIPPED_SUBJECTS = {
    "speed": "Speed was",
    "parameters": "Parameters were",
    "fit time": "Fit time was",
    "row": "Quality was",
}


def headline(comparison: Comparison) -> str:
    counts = Counter(check.status for check in comparison.checks)
    checked = counts["passed"] + counts["failed"]
    if comparison.passed:
        return f"Passed: no regression in {checked} checks"
    return f"Failed: {counts['failed']} of {checked} checks"


def change_notes(comparison: Comparison) -> list[str]:
    changes = comparison.changes
    return [f"Since the baseline, {'; '.join(changes)}."] if changes else []


def failure_table(comparison: Comparison) -> Table:
    columns = [TableColumn(name, numeric=False) for name in ("Method", "Data set", "Check", "What happened")]
    rows = []
    for check in comparison.failures:
        dataset = TableCell(check.dataset) if check.dataset else EMPTY_CELL
        rows.append(
            [TableCell(check.method), dataset, TableCell(check.name, "failed"), TableCell(check.detail)]
        )
    return Table("What failed", columns, rows, change_notes(comparison))


def overview_table(comparison: Comparison) -> Table:
    """A row for each method on each data set, with its new scores and their changes."""
    metrics = requested_metrics(comparison.base.record)
    columns = [TableColumn("Method", numeric=False), TableColumn("Data set", numeric=False)]
    for name in metrics:
        columns += [TableColumn("new", name.upper()), TableColumn("change", name.upper())]
    columns += [TableColumn("Latency ms"), TableColumn("Result", numeric=False)]

    checks_by_row: dict[tuple[str, str], dict[str, Check]] = defaultdict(dict)
    for check in comparison.checks:
        checks_by_row[check.method, check.dataset][check.name] = check
    rows = []
    for (method, dataset), dataset_checks in checks_by_row.items():
        if not dataset:  # the checks of parameters and speed count in each of the method's rows
            continue
        checks = dataset_checks | checks_by_row.get((method, ""), {})
        cells = [TableCell(method), TableCell(dataset)]
        for name, metric in metrics.items():
            cells += _score_and_change(checks.get(name), metric.decimals)
        rows.append([*cells, _latency(checks.get("speed")), _result(checks)])

    settings = comparison.base.record.settings
    new_name, base_name = (run.folder.resolve().name for run in (comparison.new, comparison.base))
    title = f"{new_name} against {base_name}; x{settings.scale}, protocol {settings.protocol}"
    return Table(title, columns, rows, _skipped_notes(comparison))


def _score_and_change(check: Check | None, decimals: int) -> list[TableCell]:
    if check is None or check.new is None or check.base is None:
        return [EMPTY_CELL, EMPTY_CELL]
    change = 0 if check.new == check.base else check.new - check.base  # two infinite scores are equal
    return [
        TableCell(f"{check.new:.{decimals}f}", value=check.new),
        TableCell(f"{change:+z.{decimals}f}", "failed" if check.status == "failed" else "", change),
    ]


def _latency(speed: Check | None) -> TableCell:
    if speed is None or speed.new is None:
        return EMPTY_CELL
    return TableCell(three_digits(speed.new), value=speed.new)


def _result(checks: dict[str, Check]) -> TableCell:
    if any(check.status == "failed" for check in checks.values()):
        return TableCell("failed", "failed")
    # A `row` check that did not fail means that only the new run has scores.
    return TableCell("new" if "row" in checks else "ok")


def _skipped_notes(comparison: Comparison) -> list[str]:
    methods_by_reason = defaultdict(list)
    for check in comparison.checks:
        if check.status == "skipped":
            methods_by_reason[check.name, check.detail].append(check.method)
    notes = []
    for (name, reason), methods in methods_by_reason.items():
        subject = SKIPPED_SUBJECTS.get(name, f"{name.upper()} was")
        notes.append(f"{subject} not checked for {short_list(list(dict.fromkeys(methods)), 4)}: {reason}.")
    return notes
