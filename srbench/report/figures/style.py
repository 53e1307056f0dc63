"""How figures look. matplotlib's global settings are changed only inside `styled`."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from srbench.report.tables.formatting import printable

WIDTH_INCHES = 4.0
HEIGHT_INCHES = 3.1
DARK = "#1f2937"
GREY = "#9ca3af"
COLOURS = [
    *("#2563eb", "#ea580c", "#059669", "#db2777", "#7c3aed"),
    *("#b45309", "#0891b2", "#65a30d", "#dc2626", "#475569"),
]
LINE_STYLES = ["solid", "dashed", "dotted", "dashdot"]
LONGEST_LABEL = 30
MATPLOTLIB_SETTINGS: dict[Any, Any] = {
    "font.size": 8.5,
    "text.parse_math": False,  # a name may hold dollar signs
    "text.usetex": False,
    "text.color": DARK,
    "axes.edgecolor": GREY,
    "axes.labelcolor": DARK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#eef0f3",
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": DARK,
    "ytick.labelcolor": DARK,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "pdf.fonttype": 42,  # TrueType, since publishers refuse Type 3 fonts
    "svg.fonttype": "none",
    "svg.hashsalt": "srbench",  # the same plot then gives the same file
}


@contextmanager
def styled() -> Iterator[None]:
    with mpl.rc_context(MATPLOTLIB_SETTINGS), warnings.catch_warnings():
        # A character that matplotlib's font lacks is no fault on the page, where the browser draws the text.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def new_axes(x_label: str, y_label: str, height: float = HEIGHT_INCHES) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(WIDTH_INCHES, height), layout="constrained")
    return figure, figure.add_subplot(xlabel=x_label, ylabel=y_label)


def shorten(name: str, longest: int = LONGEST_LABEL) -> str:
    """Cuts the middle out of a long name."""
    name = printable(name)
    return name if len(name) <= longest else f"{name[: longest // 2 - 1]}…{name[-longest // 2 :]}"


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def line_style(index: int) -> str:
    return LINE_STYLES[index % len(LINE_STYLES)]
