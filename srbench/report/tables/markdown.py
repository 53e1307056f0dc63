"""Tables as Markdown. Names are escaped, so that no name can act as markup."""

import re

from srbench.report.tables.formatting import printable
from srbench.report.tables.layout import EMPTY_CELL, Table, TableCell

SPECIAL_CHARACTERS = re.compile(
    r"[\\`*_\[\]|~$!]"
    r"|[@#]|:(?=[\w+-]+:)"  # in a pull request, these mention someone, link an issue or draw an emoji
    r"|^[-+=]|(?<=^\d)[.)]"  # these start a list or a heading
)
HTML_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
MARK_TEMPLATES = {"best": "**{}**", "second": "<ins>{}</ins>", "failed": "**{}**", "reported": "*{}*"}


def escape_markdown(text: str) -> str:
    return SPECIAL_CHARACTERS.sub(r"\\\g<0>", printable(text)).translate(HTML_ENTITIES)


def as_markdown(table: Table) -> str:
    rows = [
        [escape_markdown(column.full_header) for column in table.columns],
        ["---:" if column.numeric else "---" for column in table.columns],
    ]
    rows += [[_cell_text(cell) for cell in row] for row in table.rows]
    paragraphs = [f"**{escape_markdown(table.title)}**", "\n".join(f"| {' | '.join(row)} |" for row in rows)]
    if table.notes:
        paragraphs.append("\n".join(f"- {escape_markdown(note)}" for note in table.notes))
    return "\n\n".join(paragraphs) + "\n"


def _cell_text(cell: TableCell) -> str:
    if cell.value is not None or cell.text == EMPTY_CELL.text:
        text = cell.text.replace("*", r"\*")  # of a number, only the mark for a fit needs an escape
    else:
        text = escape_markdown(cell.text)
    return MARK_TEMPLATES.get(cell.mark, "{}").format(text)
