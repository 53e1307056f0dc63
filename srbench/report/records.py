"""Rows as CSV and as JSON, for programs."""

import io
import json
import math
from typing import Any

from srbench.results.tables import Row, write_rows


def as_csv(rows: list[Row]) -> str:
    """Every row has the same columns. NaN is written as an empty cell."""
    filled = [{column: value for column, value in row.items() if value == value} for row in rows]
    write_rows(text := io.StringIO(), list(rows[0]), filled, "\n")
    return text.getvalue()


def as_json(content: Any) -> str:
    return json.dumps(_strict(content), indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def _strict(content: Any) -> Any:
    """JSON has no NaN and no infinity. `float` in Python and `Number` in JavaScript both read "Infinity"."""
    if isinstance(content, dict):
        return {key: _strict(value) for key, value in content.items()}
    if isinstance(content, list):
        return list(map(_strict, content))
    if isinstance(content, float) and not math.isfinite(content):
        return None if math.isnan(content) else json.dumps(content)
    return content
