"""Names a plot's points and lines."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Annotation
from matplotlib.transforms import Bbox

from srbench.report.figures.style import HEIGHT_INCHES, shorten

Offset: TypeAlias = tuple[int, int]

# Where a label may go, as its offset from the point in typographic points, in order of preference.
LABEL_OFFSETS = [(dx, dy) for dy in (0, 8, -8, 17, -17, 26, -26, 35, -35) for dx in (6, -6)]
# A label that is further above or below its point gets a line that leads to it.
FURTHEST_WITHOUT_LINE = 8
# A label that leaves the axes is as bad as one that covers this many points or labels.
COST_OF_LEAVING_AXES = 10


class Point(NamedTuple):
    name: str
    x: float
    y: float
    colour: str


def label_points(figure: Figure, axes: Axes, points: Sequence[Point]) -> None:
    """Puts each point's name beside it, wherever it covers the least."""
    renderer = FigureCanvasAgg(figure).get_renderer()
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # the axes must not move once the labels are placed
    frame = axes.get_window_extent().padded(1)
    centres = [axes.transData.transform((point.x, point.y)) for point in points]
    occupied = [Bbox([centre, centre]).padded(4) for centre in centres]
    for name, x, y, colour in points:
        label = axes.annotate(
            shorten(name), (x, y), (0, 0), textcoords="offset points", va="center", color=colour, fontsize=7.5
        )
        label.set_bbox({"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 0.5})
        offset = _best_offset(label, renderer, frame, occupied)
        occupied.append(_move(label, offset, renderer))
        if abs(offset[1]) > FURTHEST_WITHOUT_LINE:
            line = {"arrowstyle": "-", "color": colour, "linewidth": 0.5, "shrinkA": 1, "shrinkB": 3}
            axes.annotate("", (x, y), offset, textcoords="offset points", arrowprops=line)


def _best_offset(label: Annotation, renderer: RendererBase, frame: Bbox, occupied: list[Bbox]) -> Offset:
    costs = {}
    for offset in LABEL_OFFSETS:
        box = _move(label, offset, renderer)
        costs[offset] = box.count_overlaps(occupied)
        if not (frame.contains(box.x0, box.y0) and frame.contains(box.x1, box.y1)):
            costs[offset] += COST_OF_LEAVING_AXES
        if costs[offset] == 0:
            break
    return min(costs, key=lambda offset: costs[offset])


def _move(label: Annotation, offset: Offset, renderer: RendererBase) -> Bbox:
    """Returns the box that the label then covers."""
    label.set(position=offset, ha="left" if offset[0] > 0 else "right")
    return label.get_window_extent(renderer)


def add_legend(figure: Figure, lines: dict[str, Line2D]) -> None:
    """Names the lines below the axes. The figure grows if the legend needs over three rows."""
    names = [shorten(name) for name in lines]
    columns = 3 if max(map(len, names)) < 18 else 2
    figure.set_figheight(HEIGHT_INCHES + 0.16 * max(0, len(names) / columns - 3))
    figure.legend(
        list(lines.values()),
        names,
        loc="outside lower center",
        ncols=columns,
        handlelength=1.6,
        columnspacing=1,
    )
