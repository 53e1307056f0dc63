"""Tables as Markdown and as LaTeX. Whatever a name holds, it stays text."""

import re

from srbench.report.tables import Cell, Table, printable

# `@`, `#` and `:` would mention someone, link an issue or draw an emoji in a pull request.
MARKDOWN_SPECIALS = re.compile(r"[\\`*_\[\]|~$#@!]|:(?=[\w+-]+:)|^[-+=]|(?<=^\d)[.)]")
MARKDOWN_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
MARKDOWN_MARKS = {"best": "**{}**", "second": "<ins>{}</ins>", "failed": "**{}**", "reported": "*{}*"}
LATEX_SPECIALS = str.maketrans(
    {character: rf"\{character}" for character in "&%$#_{}"}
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
LATEX_MARKS = {"best": r"\textbf{{{}}}", "second": r"\underline{{{}}}", "reported": r"\textit{{{}}}"}
LATEX_PREAMBLE = r"% Needs \usepackage{booktabs}. With graphicx, a wide table shrinks to fit."


def markdown_text(text: str) -> str:
    return MARKDOWN_SPECIALS.sub(r"\\\g<0>", printable(text)).translate(MARKDOWN_ENTITIES)


def markdown(table: Table) -> str:
    def cell_text(cell: Cell) -> str:
        plain = cell.value is not None or cell.text == "-"  # a number needs no escapes
        text = cell.text.replace("*", r"\*") if plain else markdown_text(cell.text)
        return MARKDOWN_MARKS.get(cell.mark, "{}").format(text)

    rows = [
        [markdown_text(column.full_header) for column in table.columns],
        ["---:" if column.numeric else "---" for column in table.columns],
        *(map(cell_text, row) for row in table.rows),
    ]
    body = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    notes = "\n".join(f"- {markdown_text(note)}" for note in table.notes)
    return "\n\n".join(filter(None, [f"**{markdown_text(table.title)}**", body, notes])) + "\n"


def latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-{}", printable(text).translate(LATEX_SPECIALS))


def latex(table: Table) -> str:
    def row(cells: list[str]) -> str:
        return " & ".join(cells) + r" \\"

    spans, rules, first = [], [], 1
    for name, length in table.groups:
        spans.append(rf"\multicolumn{{{length}}}{{c}}{{{latex_text(name)}}}")
        rules += [rf"\cmidrule(lr){{{first}-{first + length - 1}}}"] * bool(name)
        first += length
    lines = [
        r"\begin{table*}",
        r"\centering\small",
        r"\providecommand{\resizebox}[3]{#3}",
        rf"\caption{{{latex_text(table.title)}.}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join('r' if column.numeric else 'l' for column in table.columns)}}}",
        r"\toprule",
        *([row(spans), " ".join(rules)] if rules else []),
        row([latex_text(column.header) for column in table.columns]),
        r"\midrule",
        *(
            row([LATEX_MARKS.get(cell.mark, "{}").format(latex_text(cell.text)) for cell in cells])
            for cells in table.rows
        ),
        r"\bottomrule",
        r"\end{tabular}}",
        rf"\par\smallskip\parbox{{\linewidth}}{{\scriptsize {' '.join(map(latex_text, table.notes))}}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"
