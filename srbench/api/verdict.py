"""`srbench.verdict`."""

from dataclasses import asdict

from srbench.errors import unknown_name_error
from srbench.gate.compare import Comparison
from srbench.report.tables.comparison import failure_table, headline, overview_table
from srbench.report.tables.export import as_json
from srbench.report.tables.junit import as_junit
from srbench.report.tables.markdown import as_markdown, escape_markdown
from srbench.report.tables.terminal import as_text

FORMATS = ("table", "md", "json", "junit")


def verdict(comparison: Comparison, format: str = "table", *, for_terminal: bool = False) -> str:
    """Writes a comparison as the text that `srbench compare` prints.

    Args:
        comparison: What `srbench.compare` returned.
        format: `table` (plain text), `md` for a pull request, `json`, or `junit` for JUnit XML.
        for_terminal: Style a `table` and fit it to the terminal's width, if stdout is a terminal.

    Returns:
        The text.

    Example:
        >>> import srbench
        >>> results = srbench.run("bicubic", "sample", speed=False)
        >>> srbench.verdict(srbench.compare(results, results)).splitlines()[-1]
        'Passed: no regression in 5 checks'
    """
    if format not in FORMATS:
        raise unknown_name_error("format", format, FORMATS)
    if format == "junit":
        return as_junit(comparison)
    if format == "json":
        return as_json(
            {
                "passed": comparison.passed,
                "base": str(comparison.base.folder),
                "new": str(comparison.new.folder),
                "checks": [asdict(check) for check in comparison.checks],
                "changes": comparison.changes,
            }
        )
    tables = [overview_table(comparison)]
    if not comparison.passed:
        tables.append(failure_table(comparison))
    if format == "table":
        return f"{as_text(tables, for_terminal=for_terminal)}\n{headline(comparison)}\n"
    # A terminal is read from its last line, and a pull request from its first, so the order is reversed.
    return "\n".join([f"### {escape_markdown(headline(comparison))}\n", *map(as_markdown, reversed(tables))])
