"""A comparison as a terminal table, Markdown, JSON or JUnit XML."""

from collections import Counter, defaultdict
from dataclasses import asdict
from xml.etree import ElementTree

from srbench.errors import look_up, some
from srbench.gate.compare import Check, Comparison
from srbench.report.console import tables_text
from srbench.report.markup import markdown, markdown_text
from srbench.report.records import as_json
from srbench.report.tables import NOTHING, Cell, Column, Table, printable, three_digits

FORMATS = ("table", "md", "json", "junit")


def verdict(comparison: Comparison, format: str = "table", *, for_terminal: bool = False) -> str:
    """What `srbench compare` prints. `for_terminal` styles a table and fits it to stdout."""
    look_up("format", format, dict.fromkeys(FORMATS))
    if format == "json":
        runs = {"base": str(comparison.base.folder), "new": str(comparison.new.folder)}
        found = {"checks": list(map(asdict, comparison.checks)), "changes": comparison.changes}
        return as_json({"passed": comparison.passed, **runs, **found})
    if format == "junit":
        return _junit(comparison)
    overview, failures = _overview(comparison), _failures(comparison)
    if format == "table":
        tables = [overview, failures] if failures.rows else [overview]
        return f"{tables_text(tables, for_terminal=for_terminal)}\n{_headline(comparison)}\n"
    tables = [failures, overview] if failures.rows else [overview]
    return "\n".join([f"### {markdown_text(_headline(comparison))}\n", *map(markdown, tables)])


def _headline(comparison: Comparison) -> str:
    counts = Counter(check.status for check in comparison.checks)
    made = counts["passed"] + counts["failed"]
    if comparison.passed:
        return f"Passed: no regression in {made} checks"
    return f"Failed: {counts['failed']} of {made} checks"


def _failures(comparison: Comparison) -> Table:
    headers = ["Method", "Data set", "Check", "What happened"]
    rows = [
        [Cell(check.method), Cell(check.dataset or NOTHING), Cell(check.name, "failed"), Cell(check.detail)]
        for check in comparison.failures
    ]
    return Table(
        "What failed", [Column(header, numeric=False) for header in headers], rows, _changes(comparison)
    )


def _changes(comparison: Comparison) -> list[str]:
    return [f"Since the baseline, {'; '.join(changes)}."] if (changes := comparison.changes) else []


def _overview(comparison: Comparison) -> Table:
    manifest = comparison.base.manifest
    metrics = {name: manifest["metrics"][name]["decimals"] for name in manifest["settings"]["metrics"]}
    by_row: dict[tuple[str, str], dict[str, Check]] = defaultdict(dict)
    for check in comparison.checks:
        by_row[check.method, check.dataset][check.name] = check
    columns = [Column("Method", numeric=False), Column("Data set", numeric=False)]
    columns += [Column(header, name.upper()) for name in metrics for header in ("new", "change")]
    columns += [Column("Latency ms"), Column("Result", numeric=False)]
    rows = []
    for (method, dataset), own in by_row.items():
        if not dataset:
            continue
        checks = own | by_row.get((method, ""), {})
        cells = [Cell(method), Cell(dataset)]
        for name, digits in metrics.items():
            cells += _new_and_change(checks.get(name), digits)
        latency = checks["speed"].new if "speed" in checks else None
        cells.append(Cell(NOTHING) if latency is None else Cell(three_digits(latency), value=latency))
        failed = any(check.status == "failed" for check in checks.values())
        rows.append([*cells, Cell("failed", "failed") if failed else Cell("new" if "row" in own else "ok")])
    settings, names = (
        manifest["settings"],
        [run.folder.resolve().name for run in (comparison.new, comparison.base)],
    )
    title = f"{' against '.join(names)}; x{settings['scale']}, protocol {settings['protocol']}"
    return Table(title, columns, rows, _skipped(comparison))


def _new_and_change(check: Check | None, digits: int) -> list[Cell]:
    if check is None or check.new is None or check.base is None:
        return [Cell(NOTHING)] * 2
    gap = 0 if check.new == check.base else check.new - check.base
    return [
        Cell(f"{check.new:.{digits}f}", value=check.new),
        Cell(f"{gap:+z.{digits}f}", "failed" if check.status == "failed" else "", gap),
    ]


def _skipped(comparison: Comparison) -> list[str]:
    methods = defaultdict(list)
    for check in comparison.checks:
        if check.status == "skipped":
            methods[check.name, check.detail].append(check.method)
    subjects = {
        "speed": "Speed was",
        "parameters": "Parameters were",
        "fit time": "Fit time was",
        "row": "Quality was",
    }
    subjects = {name: f"{name.upper()} was" for name, _ in methods} | subjects
    return [
        f"{subjects[name]} not checked for {some(list(dict.fromkeys(who)), 4)}: {why}."
        for (name, why), who in methods.items()
    ]


def _junit(comparison: Comparison) -> str:
    counts = Counter(check.status for check in comparison.checks)
    totals = {
        "tests": counts.total(),
        "failures": counts["failed"],
        "errors": 0,
        "skipped": counts["skipped"],
    }
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", {k: str(v) for k, v in totals.items()}, name="srbench")
    for check in comparison.checks:
        name, detail = printable(f"{check.dataset} {check.name}".strip()), printable(check.detail)
        case = ElementTree.SubElement(suite, "testcase", classname=printable(check.method), name=name)
        if check.status != "passed":
            tag = "failure" if check.status == "failed" else "skipped"
            ElementTree.SubElement(case, tag, message=detail).text = detail
    for note in _changes(comparison):
        ElementTree.SubElement(suite, "system-out").text = printable(note)
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True).decode() + "\n"
