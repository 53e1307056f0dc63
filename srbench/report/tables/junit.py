"""The gate's comparison as JUnit XML, in which each check is a test case."""

from collections import Counter
from xml.etree import ElementTree

from srbench.gate.compare import Comparison
from srbench.report.tables.comparison import change_notes
from srbench.report.tables.formatting import printable


def as_junit(comparison: Comparison) -> str:
    counts = Counter(check.status for check in comparison.checks)
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        tests=str(counts.total()),
        failures=str(counts["failed"]),
        errors="0",
        skipped=str(counts["skipped"]),
        name="srbench",
    )
    for check in comparison.checks:
        name = printable(f"{check.dataset} {check.name}".strip())
        case = ElementTree.SubElement(suite, "testcase", classname=printable(check.method), name=name)
        if check.status != "passed":
            tag = "failure" if check.status == "failed" else "skipped"
            detail = printable(check.detail)
            ElementTree.SubElement(case, tag, message=detail).text = detail
    for note in change_notes(comparison):
        ElementTree.SubElement(suite, "system-out").text = printable(note)
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True).decode() + "\n"
