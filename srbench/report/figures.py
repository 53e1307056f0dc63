"""How figures look and are saved. Nothing here touches matplotlib's global state for long."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from srbench.report.tables import printable

SIZE = (4.0, 3.1)
INK, FAINT = "#1f2937", "#9ca3af"
COLOURS = [
    "#2563eb",
    "#ea580c",
    "#059669",
    "#db2777",
    "#7c3aed",
    "#b45309",
    "#0891b2",
    "#65a30d",
    "#dc2626",
    "#475569",
]
DASHES = ["solid", "dashed", "dotted", "dashdot"]
LONGEST_LABEL = 30
STYLE: dict[Any, Any] = {
    "font.size": 8.5,
    "text.parse_math": False,  # a name may hold dollar signs
    "text.usetex": False,
    "text.color": INK,
    "axes.edgecolor": FAINT,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#eef0f3",
    "xtick.color": FAINT,
    "ytick.color": FAINT,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "srbench",
}
# Where a point's label may go, in points and in order of preference.
LABEL_PLACES = [(dx, dy) for dy in (0, 8, -8, 17, -17, 26, -26, 35, -35) for dx in (6, -6)]


@contextmanager
def styled() -> Iterator[None]:
    with mpl.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the page's text
        yield


def new_axes(x: str, y: str, size: tuple[float, float] = SIZE) -> tuple[Figure, Axes]:
    figure = Figure(figsize=size, layout="constrained")
    return figure, figure.add_subplot(xlabel=x, ylabel=y)


def short(name: str, longest: int = LONGEST_LABEL) -> str:
    name = printable(name)
    return name if len(name) <= longest else f"{name[: longest // 2 - 1]}…{name[-longest // 2 :]}"


def line_style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": DASHES[index // len(COLOURS) % len(DASHES)]}


def label_points(figure: Figure, axes: Axes, points: Sequence[tuple[str, float, float, str]]) -> None:
    """Puts each (name, x, y, colour) beside its point, wherever it covers the least."""
    renderer = FigureCanvasAgg(figure).get_renderer()
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    frame = axes.get_window_extent().padded(1)
    taken = [mpl.transforms.Bbox([axes.transData.transform((x, y))] * 2).padded(4) for _, x, y, _ in points]
    for name, x, y, colour in points:
        text = axes.annotate(
            short(name), (x, y), (0, 0), textcoords="offset points", va="center", color=colour, fontsize=7.5
        )

        text.set_bbox({"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 0.5})

        def cost(place: tuple[int, int], text: mpl.text.Annotation = text) -> int:
            text.set(position=place, ha="left" if place[0] > 0 else "right")
            box = text.get_window_extent(renderer)
            outside = not (frame.contains(box.x0, box.y0) and frame.contains(box.x1, box.y1))
            return 10 * outside + box.count_overlaps(taken)

        place = next((each for each in LABEL_PLACES if not cost(each)), None) or min(LABEL_PLACES, key=cost)
        cost(place)
        taken.append(text.get_window_extent(renderer))
        if abs(place[1]) > 8:
            leader = {"arrowstyle": "-", "color": colour, "linewidth": 0.5, "shrinkA": 1, "shrinkB": 3}
            axes.annotate("", (x, y), place, textcoords="offset points", arrowprops=leader)


def as_svg(figure: Figure) -> bytes:
    figure.savefig(file := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    return file.getvalue().replace(b"'DejaVu Sans'", b"'DejaVu Sans', Verdana")
