"""Tables as LaTeX. Names are escaped, so that no name can act as a command."""

import re
from collections.abc import Iterable

from srbench.report.tables.formatting import printable
from srbench.report.tables.layout import Table, TableCell

ESCAPES = str.maketrans(
    {character: rf"\{character}" for character in "&%$#_{}"}
    # After the `\\` that ends a row, these would be read as its options.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "±": r"$\pm$",
    }
)
MARK_TEMPLATES = {"best": r"\textbf{{{}}}", "second": r"\underline{{{}}}", "reported": r"\textit{{{}}}"}
LATEX_PREAMBLE = r"% Needs \usepackage{booktabs}. With graphicx, a wide table shrinks to fit."


def as_latex(table: Table) -> str:
    alignments = "".join("r" if column.numeric else "l" for column in table.columns)
    notes = " ".join(_escape(note) for note in table.notes)
    lines = [
        r"\begin{table*}",
        r"\centering\small",
        r"\providecommand{\resizebox}[3]{#3}",
        rf"\caption{{{_escape(table.title)}.}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{alignments}}}",
        r"\toprule",
        *_group_header(table),
        _row(_escape(column.header) for column in table.columns),
        r"\midrule",
        *(_row(map(_cell_text, cells)) for cells in table.rows),
        r"\bottomrule",
        r"\end{tabular}}",
        rf"\par\smallskip\parbox{{\linewidth}}{{\scriptsize {notes}}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _group_header(table: Table) -> list[str]:
    """A row with the groups' names, and a rule under each. There is none if no column has a group."""
    headings = []
    rules = []
    first_column = 1
    for name, span in table.groups:
        headings.append(rf"\multicolumn{{{span}}}{{c}}{{{_escape(name)}}}")
        if name:
            rules.append(rf"\cmidrule(lr){{{first_column}-{first_column + span - 1}}}")
        first_column += span
    return [_row(headings), " ".join(rules)] if rules else []


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _cell_text(cell: TableCell) -> str:
    return MARK_TEMPLATES.get(cell.mark, "{}").format(_escape(cell.text))


def _escape(text: str) -> str:
    escaped = printable(text).translate(ESCAPES)
    return re.sub("-(?=-)", "-{}", escaped)  # LaTeX would join two hyphens into a dash
