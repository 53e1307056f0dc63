"""CSV and JSON, for programs to read."""

import io
import json
import math
from typing import Any

from srbench.results.tables import Row, is_nan, write_rows


def as_csv(rows: list[Row]) -> str:
    """All rows must have the same columns. NaN is written as an empty value."""
    without_nan = [{column: value for column, value in row.items() if not is_nan(value)} for row in rows]
    text = io.StringIO()
    write_rows(text, list(rows[0]), without_nan, line_end="\n")
    return text.getvalue()


def as_json(content: Any) -> str:
    return json.dumps(_replace_non_finite(content), indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def _replace_non_finite(content: Any) -> Any:
    """JSON has no NaN and no infinity, so they become null and the text "Infinity".

    `float` in Python and `Number` in JavaScript both read that text.
    """
    if isinstance(content, dict):
        return {key: _replace_non_finite(value) for key, value in content.items()}
    if isinstance(content, list):
        return [_replace_non_finite(item) for item in content]
    if isinstance(content, float) and not math.isfinite(content):
        return None if math.isnan(content) else json.dumps(content)
    return content
