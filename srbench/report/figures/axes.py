"""The names and tick labels of axes."""

import re

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullFormatter

from srbench.report.tables.formatting import abbreviated, printable


def metric_label(metric: str, qualifier: str = "") -> str:
    """Such as `SSIM`, `PSNR (dB)` or `PSNR gain over ours (dB)`."""
    label = f"{printable(metric).upper()} {qualifier}".rstrip()
    return f"{label} (dB)" if metric == "psnr" else label


def format_log_x_axis(axes: Axes, values: list[float]) -> None:
    """The minor ticks get labels only if the values span a factor of ten at most."""
    axes.xaxis.set_major_formatter(FuncFormatter(_tick_label))
    is_wide = max(values) > 10 * min(values)
    axes.xaxis.set_minor_formatter(NullFormatter() if is_wide else FuncFormatter(_tick_label))


def format_log_y_axis(axes: Axes) -> None:
    axes.yaxis.set_major_formatter(FuncFormatter(_tick_label))
    axes.yaxis.set_minor_formatter(FuncFormatter(_label_only_2_and_5))


def _tick_label(value: float, position: int | None = None) -> str:
    if value < 1000:
        return f"{value:.3g}"
    return re.sub(r"\.0+(?=\D)", "", abbreviated(value))  # 1.00M becomes 1M


def _label_only_2_and_5(value: float, position: int | None = None) -> str:
    first_digit = f"{value:e}"[0]
    return _tick_label(value) if first_digit in "25" else ""
