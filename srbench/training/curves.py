"""Draws training curves."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from srbench.files import atomic


def plot_curves(curves: pd.DataFrame, path: Path) -> None:
    """Saves a PNG with a row for each stage, and in it a panel for each series.

    `curves` has the columns stage, step, series and value.
    """
    stages = curves.groupby("stage", sort=False)
    columns = int(stages["series"].nunique().max())
    figure = Figure(figsize=(2.8 * columns, 2.6 * len(stages)), layout="constrained")
    for row, (stage, points) in enumerate(stages):
        for column, (series, line) in enumerate(points.groupby("series", sort=False)):
            axes = figure.add_subplot(len(stages), columns, row * columns + column + 1)
            axes.plot(line["step"], line["value"], marker="." if len(line) < 30 else "", linewidth=1)
            axes.set(title=str(series), xlabel=f"{stage} step")
            axes.spines[["top", "right"]].set_visible(False)
    with atomic(path) as draft:
        figure.savefig(draft, format="png", dpi=120)
