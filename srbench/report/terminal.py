"""A run's summary as one table for the terminal."""

import math
from typing import Any

import pandas as pd
from rich.text import Text

from srbench.report.console import new_table, show
from srbench.results.folder import Results

FIT_MARK = "*"


def print_summary(results: Results) -> None:
    manifest, summary = results.manifest, results.summary
    settings = manifest["settings"]
    metrics = {name: manifest["metrics"][name] for name in settings["metrics"]}
    numbers = [*map(str.upper, metrics), "Params", *(["Images/s"] if settings["speed"] else [])]
    table = new_table(["Data set", "Method", *numbers, "Origin"], numbers=numbers)
    marks = summary["fit_s"].notna().any()
    for _, rows in summary.groupby("dataset", sort=False):
        for _, row in rows.iterrows():
            cells = [Text(row["dataset"]), Text(row["method"])]
            cells += [_score(row, rows, name, metric) for name, metric in metrics.items()]
            cells.append(Text("-" if pd.isna(row["params"]) else f"{row['params']:,}"))
            if settings["speed"]:
                mark = FIT_MARK if pd.notna(row["fit_s"]) else ""
                cells.append(Text(_three_digits(row["images_per_s"]) + mark))
            table.add_row(*cells, Text(row["origin"]))
        table.add_section()
    title = f"x{settings['scale']}, protocol {settings['protocol']}, {settings['degradation']} LR"
    if len(settings["seeds"]) > 1:
        title += f", mean of {len(settings['seeds'])} seeds"
    notes = []
    if settings["speed"]:
        size = "{width}x{height}".format(**manifest["speed_input"])
        notes.append(
            f"Speed: {size} input, batch 1, {settings['precision']}, on {manifest['hardware']['device']}."
        )
    if marks:
        notes.append(f"{FIT_MARK} Includes fitting each image, and is timed on the data set's own images.")
    show(title, table, notes)


def _score(row: Any, rivals: pd.DataFrame, name: str, metric: dict[str, Any]) -> Text:
    if row["status"] != "ok":
        return Text("failed", "red")
    best = rivals[name].max() if metric["higher_is_better"] else rivals[name].min()
    return Text(
        f"{row[name]:.{metric['decimals']}f}", "bold" if len(rivals) > 1 and row[name] == best else ""
    )


def _three_digits(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:,.{max(0, 2 - math.floor(math.log10(value)))}f}"
