"""The plots of one data set of a board."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullFormatter

from srbench.report.figures import FAINT, INK, SIZE, label_points, line_style, new_axes, short
from srbench.report.gallery import Gallery
from srbench.report.tables import abbreviated, printable
from srbench.report.view import all_metrics
from srbench.results.boards import Board, Line
from srbench.results.entries import Hardware
from srbench.results.statistics import CONFIDENCE, change, paired_difference

PERCEPTUAL = ("lpips", "pyiqa:pi", "niqe", "spectrum")
CURVE_POINTS = np.linspace(0.02, 1, 50)
Values = Callable[[Line], float]


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    caption: str
    figure: Figure
    footer: str = ""


@dataclass(frozen=True)
class Plotter:
    board: Board
    fingerprint: str
    lines: list[Line]
    """All of the board's, in the order that gives each its colour."""
    gallery: Gallery
    against: str | None

    @property
    def quality(self) -> str:
        return "psnr" if "psnr" in self.board.metrics else next(iter(self.board.metrics))

    def plots(self) -> Iterator[Plot]:
        for number, hardware in enumerate(self.board.hardware("images_per_s"), start=1):
            yield from self._throughput(hardware, f"-{number}" * (number > 1))
        yield from self._trade_off(
            ("parameters", "Quality against size", "The line joins the methods that no smaller one beats."),
            ("Parameters", lambda line: math.nan if line.fact("params") is None else line.fact("params")),
            higher_is_better=False,
            scale="symlog",
        )
        yield from self._perception()
        yield from self._differences()
        yield from self._spectra()
        yield from self._curves()

    def _throughput(self, hardware: Hardware, suffix: str) -> Iterator[Plot]:
        caption = f"On {hardware.device}. The line is the Pareto front. Zero-shot methods include their fit."
        # In megapixels, because a fit is timed on images of other sizes than a forward pass is.
        plots = self._trade_off(
            (f"throughput{suffix}", "Quality against throughput", caption),
            (
                "Output megapixels per second",
                lambda line: line.speed(hardware, "mpix_per_s", self.fingerprint),
            ),
            higher_is_better=True,
            scale="log",
        )
        yield from (replace(plot, footer=f"; {hardware.device}, with any fit") for plot in plots)

    def _perception(self) -> Iterator[Plot]:
        caption = "Further left looks more like HR, and higher is nearer to it, pixel by pixel."
        label, values = "Distance from HR's power spectrum (dB)", self.gallery.mean_spectrum_distance
        higher = False
        if metric := next((name for name in PERCEPTUAL if name in self.board.metrics), None):
            label, values = metric.upper(), lambda line: line.score(self.fingerprint, metric)
            higher = self.board.metrics[metric]["higher_is_better"]
        else:
            caption = "Further left has an amount of detail nearer HR's, true or not. "
            caption += "A run with --metrics psnr,lpips puts LPIPS here."
        texts = "perception", "Perception against distortion", caption
        yield from self._trade_off(texts, (label, values), higher_is_better=higher, scale="linear")

    def _trade_off(
        self, texts: tuple[str, str, str], across: tuple[str, Values], *, higher_is_better: bool, scale: str
    ) -> Iterator[Plot]:
        points = [
            (line.name, x, y, line_style(index)["color"])
            for index, line in enumerate(self.lines)
            if math.isfinite(x := across[1](line))
            and math.isfinite(y := line.score(self.fingerprint, self.quality))
        ]
        if not points:
            return
        figure, axes = new_axes(across[0], _axis_name(self.quality))
        _, xs, ys, colours = zip(*points, strict=True)
        signs = [1 if each else -1 for each in (higher_is_better, self._higher_is_better)]
        axes.plot(
            *zip(*pareto_front(list(zip(xs, ys, strict=True)), signs), strict=True), color=FAINT, linewidth=1
        )
        axes.scatter(xs, ys, 26, colours, edgecolors="white", linewidths=0.6, zorder=3)
        if scale != "linear":
            axes.set_xscale(scale, **{"linthresh": 1e4, "linscale": 0.7} if scale == "symlog" else {})
            axes.xaxis.set_major_formatter(FuncFormatter(_tick))
            wide = max(xs) > 10 * min(xs)
            axes.xaxis.set_minor_formatter(NullFormatter() if wide else FuncFormatter(_tick))
        axes.margins(0.1)
        if scale == "symlog":
            axes.set_xlim(left=max(axes.get_xlim()[0], -2000))
        label_points(figure, axes, points)
        yield Plot(*texts, figure)

    def _differences(self) -> Iterator[Plot]:
        scored = {
            line.name: (index, entry.scores[self.quality])
            for index, line in enumerate(self.lines)
            if (entry := line.on(self.fingerprint, self.quality)) and self.quality in entry.scores
        }
        if len(scored) < 2:
            return
        rival = next(name for name in (self.against, "bicubic", *reversed(scored)) if name in scored)
        _, baseline = scored.pop(str(rival))
        size = SIZE[0], max(SIZE[1], 0.22 * len(scored) + 0.7)
        figure, axes = new_axes(f"{_axis_name(self.quality)} less that of {short(str(rival))}", "", size)
        for row, (index, scores) in enumerate(scored.values()):
            gaps, colour = change(scores, baseline), line_style(index)["color"]
            jitter = 0.36 * (np.arange(len(gaps)) * 0.618 % 1 - 0.5)
            axes.plot(gaps, row + jitter, "o", color=colour, markersize=3.2, alpha=0.6, markeredgewidth=0)
            gap = paired_difference(scores, baseline, higher_is_better=self._higher_is_better)
            axes.plot([gap.low, gap.high], [row, row], color=INK, linewidth=1)
            axes.plot(gap.mean, row, "|", color=INK, markersize=9, markeredgewidth=1.5)
        axes.axvline(0, color=FAINT, linewidth=1)
        axes.set_yticks(range(len(scored)), [short(name, 22) for name in scored])
        axes.set_ylim(len(scored) - 0.4, -0.6)
        caption = f"A dot is an image. The bar is the mean, with its {CONFIDENCE:.0%} interval."
        yield Plot("differences", f"Each image against {rival}", caption, figure)

    def _spectra(self) -> Iterator[Plot]:
        if not (spectra := self.gallery.spectra):
            return
        figure, axes = new_axes("Cycles per pixel", "Power (dB)")
        drawn = {
            "HR": axes.plot(self.gallery.frequencies, self.gallery.hr_spectrum, color=INK, linewidth=2)[0]
        }
        for index, line in enumerate(self.lines):
            if line.name in spectra:
                style = line_style(index)
                drawn[line.name] = axes.plot(
                    self.gallery.frequencies, spectra[line.name], linewidth=1, **style
                )[0]
        axes.axvline(0.5 / self.board.blocks[0].row["scale"], color=FAINT, linewidth=1, linestyle="dotted")
        _legend(figure, drawn)
        caption = (
            "Radial power of luma, over up to eight images. The input holds nothing right of the dotted line."
        )
        yield Plot("spectra", "Power spectra", caption, figure)

    def _curves(self) -> Iterator[Plot]:
        drawn, figure = {}, None
        for index, line in enumerate(self.lines):
            if not line.zero_shot or not (entry := line.on(self.fingerprint)):
                continue
            curves = entry.run.curves
            own = curves[
                (curves["method"] == entry.row["method"]) & (curves["dataset"] == entry.row["dataset"])
            ]
            for number, (term, points) in enumerate(own.groupby("loss", sort=False)):
                figure = figure or new_axes("Share of the fit", "Weighted loss")[0]
                fits = [
                    np.interp(CURVE_POINTS, (fit["step"] / fit["step"].max()).to_numpy(float), fit["value"])
                    for _, fit in points.groupby(["image", "seed"])
                ]
                style = line_style(index) | {"linestyle": line_style(10 * number)["linestyle"]}
                (curve,) = figure.axes[0].plot(CURVE_POINTS, np.mean(fits, axis=0), linewidth=1.2, **style)
                drawn[f"{line.name}: {term}"] = curve
        if figure:
            figure.axes[0].set_yscale("log")
            figure.axes[0].yaxis.set_major_formatter(FuncFormatter(_tick))
            figure.axes[0].yaxis.set_minor_formatter(
                FuncFormatter(lambda v, _: _tick(v) * (f"{v:e}"[0] in "25"))
            )
            _legend(figure, drawn)
            yield Plot("curves", "Zero-shot fits", "Each loss term, as the mean over the images.", figure)

    @property
    def _higher_is_better(self) -> bool:
        return bool(all_metrics(self.board)[self.quality]["higher_is_better"])


def pareto_front(points: list[tuple[float, float]], signs: Sequence[int]) -> list[tuple[float, float]]:
    """The points that no other beats on both axes. A sign of 1 says that higher is better there."""
    front: list[tuple[float, float]] = []
    for point in sorted(points, key=lambda each: (signs[0] * each[0], signs[1] * each[1]), reverse=True):
        if not front or signs[1] * point[1] > signs[1] * front[-1][1]:
            front.append(point)
    return front


def _legend(figure: Figure, drawn: dict[str, Line2D]) -> None:
    names = [short(name) for name in drawn]
    columns = 3 if max(map(len, names)) < 18 else 2
    figure.set_figheight(SIZE[1] + 0.16 * max(0, len(names) / columns - 3))
    figure.legend(
        list(drawn.values()),
        names,
        loc="outside lower center",
        ncols=columns,
        handlelength=1.6,
        columnspacing=1,
    )


def _tick(value: float, position: int | None = None) -> str:
    return re.sub(r"\.0+(?=\D)", "", abbreviated(value)) if value >= 1000 else f"{value:.3g}"


def _axis_name(metric: str) -> str:
    return printable(metric).upper() + " (dB)" * (metric == "psnr")
