"""What `srbench run` prints: its summary, as one table for the terminal."""

from typing import Any

import pandas as pd
from rich.text import Text

from srbench.report.console import new_table, show
from srbench.report.tables import FIT_MARK, FIT_NOTE, printable, three_digits
from srbench.results.entries import mode_of
from srbench.results.folder import Results


def print_summary(results: Results) -> None:
    manifest, summary = results.manifest, results.summary
    settings = manifest["settings"]
    metrics = {name: manifest["metrics"][name] for name in settings["metrics"]}
    numbers = [*map(str.upper, metrics), "Params", *(["Images/s"] if settings["speed"] else [])]
    table = new_table(["Data set", "Method", *numbers, "Origin"], numbers=numbers)
    marks = summary["fit_s"].notna().any()
    for _, rows in summary.groupby("dataset", sort=False):
        for _, row in rows.iterrows():
            cells = [Text(printable(row["dataset"])), Text(printable(row["method"]))]
            cells += [_score(row, rows, name, metric) for name, metric in metrics.items()]
            cells.append(Text("-" if pd.isna(row["params"]) else f"{row['params']:,}"))
            if settings["speed"]:
                mark = FIT_MARK if pd.notna(row["fit_s"]) else ""
                cells.append(Text(three_digits(row["images_per_s"]) + mark))
            table.add_row(*cells, Text(printable(row["origin"])))
        if len(rows) > 1:
            table.add_section()
    degradations = summary.drop_duplicates("dataset").set_index("dataset")["degradation"]
    title = f"x{settings['scale']}, protocol {settings['protocol']}, {' or '.join(degradations.unique())} LR"
    mode = mode_of(settings)
    if mode != "fp32":
        title += f", {mode}"
    if settings.get("tile"):
        title += f", tiles of {settings['tile']} px"
    if len(settings["seeds"]) > 1:
        title += f", mean of {len(settings['seeds'])} seeds"
    notes = []
    for name, dataset in manifest["datasets"].items():
        if (standard := dataset.get("standard")) and name != standard.lower():
            notes.append(f"{name} has the HR images of the standard {standard}.")
        if dataset.get("lr") == "supplied":
            notes.append(f"{name} was scored with its own LR files, as degradation {degradations[name]}.")
    if settings["speed"]:
        size = "{width}x{height}".format(**manifest["speed_input"])
        notes.append(f"Speed: {size} input, batch 1, {mode}, on {' or '.join(summary['device'].unique())}.")
    if marks:
        notes.append(FIT_NOTE)
    if elsewhere := set(summary["fit_device"]) - {"", *summary["device"]}:
        notes.append(f"Some fits were timed on {' or '.join(sorted(elsewhere))}.")
    show(title, table, notes)


def _score(row: Any, rivals: pd.DataFrame, name: str, metric: dict[str, Any]) -> Text:
    if row["status"] != "ok":
        return Text("failed", "red")
    best = rivals[name].max() if metric["higher_is_better"] else rivals[name].min()
    shown, best_shown = (f"{value:.{metric['decimals']}f}" for value in (row[name], best))
    return Text(shown, "bold" if len(rivals) > 1 and shown == best_shown else "")
