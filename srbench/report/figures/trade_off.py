"""A scatter plot of the methods, with the Pareto front."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Literal

from matplotlib.figure import Figure

from srbench.report.figures.axes import format_log_x_axis
from srbench.report.figures.labels import Point, label_points
from srbench.report.figures.style import GREY, colour, new_axes
from srbench.results.leaderboards import LeaderboardRow


@dataclass(frozen=True)
class Quantity:
    """What one axis shows."""

    label: str
    value_of: Callable[[LeaderboardRow], float]
    """It returns NaN for a row that has no value."""
    higher_is_better: bool


def trade_off_figure(
    rows: list[LeaderboardRow], x: Quantity, y: Quantity, x_scale: Literal["linear", "log", "symlog"]
) -> Figure | None:
    """None if no row has both values. `symlog` is for parameter counts, which may be 0."""
    points = [Point(row.name, x.value_of(row), y.value_of(row), colour(i)) for i, row in enumerate(rows)]
    points = [point for point in points if isfinite(point.x) and isfinite(point.y)]
    if not points:
        return None
    figure, axes = new_axes(x.label, y.label)
    signs = [1 if quantity.higher_is_better else -1 for quantity in (x, y)]
    front = pareto_front([(point.x, point.y) for point in points], signs)
    axes.plot(*zip(*front, strict=True), color=GREY, linewidth=1)
    _, xs, ys, colours = zip(*points, strict=True)
    axes.scatter(xs, ys, s=26, c=colours, edgecolors="white", linewidths=0.6, zorder=3)

    if x_scale == "log":
        axes.set_xscale("log")
    elif x_scale == "symlog":
        axes.set_xscale("symlog", linthresh=1e4, linscale=0.7)
    if x_scale != "linear":
        format_log_x_axis(axes, list(xs))
    axes.margins(0.1)
    if x_scale == "symlog":  # the margin must not reach far into negative counts
        axes.set_xlim(left=max(axes.get_xlim()[0], -2000))
    label_points(figure, axes, points)
    return figure


def pareto_front(points: list[tuple[float, float]], signs: Sequence[int]) -> list[tuple[float, float]]:
    """The points that no other beats on both axes. An axis's sign is 1 if higher is better, or else -1."""
    x_sign, y_sign = signs
    front: list[tuple[float, float]] = []
    for x, y in sorted(points, key=lambda point: (x_sign * point[0], y_sign * point[1]), reverse=True):
        if not front or y_sign * y > y_sign * front[-1][1]:
            front.append((x, y))
    return front
