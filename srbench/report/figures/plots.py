"""The plots of one data set of a leaderboard."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from srbench.report.figures.axes import format_log_y_axis, metric_label
from srbench.report.figures.gallery import Spectra
from srbench.report.figures.labels import add_legend
from srbench.report.figures.style import (
    COLOURS,
    DARK,
    GREY,
    HEIGHT_INCHES,
    colour,
    line_style,
    new_axes,
    shorten,
)
from srbench.report.figures.trade_off import Quantity, trade_off_figure
from srbench.results.leaderboards import Leaderboard, LeaderboardRow
from srbench.results.measurements import TimingSetup
from srbench.results.statistics import CONFIDENCE, Values, image_differences, paired_difference

# The plot of perception against distortion takes the first of these that a run has.
PERCEPTUAL_METRICS = ("lpips", "pyiqa:pi", "niqe", "spectrum")
# Fits differ in length, so their curves are averaged at these shares of each fit.
SHARES_OF_A_FIT = np.linspace(0.02, 1, 50)


@dataclass(frozen=True)
class Plot:
    name: str
    """The end of its file's name."""
    title: str
    caption: str
    figure: Figure
    footnote: str = ""
    """What the figure must also say when it is saved without its caption."""


@dataclass(frozen=True)
class DatasetPlotter:
    """Each plot is left out if the runs have no data for it."""

    leaderboard: Leaderboard
    fingerprint: str
    rows: list[LeaderboardRow]
    """All of the leaderboard's rows. A row's place here gives it the same colour in every plot."""
    spectra: Spectra
    against: str | None

    def plots(self) -> Iterator[Plot]:
        for number, setup in enumerate(self.leaderboard.timing_setups("images_per_s"), start=1):
            yield from self._throughput(setup, "throughput" if number == 1 else f"throughput-{number}")
        yield from self._parameters()
        yield from self._perception()
        yield from self._differences()
        yield from self._power_spectra()
        yield from self._loss_curves()

    @property
    def _quality_metric(self) -> str:
        metrics = self.leaderboard.requested_metrics
        return "psnr" if "psnr" in metrics else next(iter(metrics))

    @property
    def _quality(self) -> Quantity:
        return self._scores(self._quality_metric)

    def _scores(self, metric: str) -> Quantity:
        higher_is_better = self.leaderboard.stored_metrics[metric].higher_is_better
        return Quantity(
            metric_label(metric), lambda row: row.score(self.fingerprint, metric), higher_is_better
        )

    def _throughput(self, setup: TimingSetup, name: str) -> Iterator[Plot]:
        # In megapixels, because a fit is timed on images of other sizes than a forward pass is.
        speed = Quantity(
            "Output megapixels per second",
            lambda row: row.speed(setup, "mpix_per_s", self.fingerprint),
            higher_is_better=True,
        )
        if figure := trade_off_figure(self.rows, speed, self._quality, "log"):
            caption = f"On {setup.device}. The line is the Pareto front. Zero-shot methods include their fit."
            yield Plot(name, "Quality against throughput", caption, figure, f"{setup.device}, with any fit")

    def _parameters(self) -> Iterator[Plot]:
        size = Quantity("Parameters", _parameter_count, higher_is_better=False)
        if figure := trade_off_figure(self.rows, size, self._quality, "symlog"):
            caption = "The line joins the methods that no smaller one beats."
            yield Plot("parameters", "Quality against size", caption, figure)

    def _perception(self) -> Iterator[Plot]:
        measured = [name for name in PERCEPTUAL_METRICS if name in self.leaderboard.requested_metrics]
        if measured:
            perception = self._scores(measured[0])
            caption = "Further left looks more like HR. Higher up is nearer to HR, pixel by pixel."
        else:
            label = "Distance from HR's power spectrum (dB)"
            perception = Quantity(label, self.spectra.distance_from_hr, higher_is_better=False)
            caption = (
                "Further left, the amount of detail is nearer to HR's, whether or not the detail is true. "
                "Run with --metrics psnr,lpips to see LPIPS here."
            )
        if figure := trade_off_figure(self.rows, perception, self._quality, "linear"):
            yield Plot("perception", "Perception against distortion", caption, figure)

    def _differences(self) -> Iterator[Plot]:
        metric, higher_is_better = self._quality_metric, self._quality.higher_is_better
        scores_by_row = {}
        for row in self.rows:
            if (scores := row.image_scores(self.fingerprint, metric)) is not None:
                scores_by_row[row.name] = scores
        if len(scores_by_row) < 2:
            return
        reference = self._reference_row(list(scores_by_row))
        reference_scores = scores_by_row.pop(reference)
        colours = {row.name: colour(index) for index, row in enumerate(self.rows)}

        relation = "gain over" if higher_is_better else "difference from"
        label = metric_label(metric, f"{relation} {shorten(reference)}")
        figure, axes = new_axes(label, "", height=max(HEIGHT_INCHES, 0.22 * len(scores_by_row) + 0.7))
        for y, (name, scores) in enumerate(scores_by_row.items()):
            dots = image_differences(scores, reference_scores)
            heights = y + _jitter(len(dots))
            axes.plot(dots, heights, "o", color=colours[name], markersize=3.2, alpha=0.6, markeredgewidth=0)
            difference = paired_difference(scores, reference_scores, higher_is_better=higher_is_better)
            axes.plot([difference.low, difference.high], [y, y], color=DARK, linewidth=1)
            axes.plot(difference.mean, y, "|", color=DARK, markersize=9, markeredgewidth=1.5)
        axes.axvline(0, color=GREY, linewidth=1)
        axes.set_yticks(range(len(scores_by_row)), [shorten(name, 22) for name in scores_by_row])
        axes.set_ylim(len(scores_by_row) - 0.4, -0.6)
        caption = f"A dot is an image. The bar is the mean, with its {CONFIDENCE:.0%} interval."
        yield Plot("differences", f"Each image against {reference}", caption, figure)

    def _reference_row(self, names: list[str]) -> str:
        """The row that `--against` names, or else plain bicubic resizing, or else the last in the ranking."""
        for preferred in (self.against, "bicubic"):
            if preferred is not None and preferred in names:
                return preferred
        return names[-1]

    def _power_spectra(self) -> Iterator[Plot]:
        spectra = self.spectra
        if not spectra.by_row:
            return
        figure, axes = new_axes("Cycles per pixel", "Power (dB)")
        lines = {"HR": axes.plot(spectra.frequencies, spectra.hr, color=DARK, linewidth=2)[0]}
        for index, row in enumerate(self.rows):
            if row.name in spectra.by_row:
                dashes = line_style(index // len(COLOURS))  # it changes when the colours start to repeat
                (lines[row.name],) = axes.plot(
                    spectra.frequencies, spectra.by_row[row.name], linewidth=1, color=colour(index), ls=dashes
                )
        axes.axvline(0.5 / self.leaderboard.scale, color=GREY, linewidth=1, linestyle="dotted")
        add_legend(figure, lines)
        caption = (
            "Radial power of luma, over up to eight images. "
            "The input has no frequencies to the right of the dotted line."
        )
        yield Plot("spectra", "Power spectra", caption, figure)

    def _loss_curves(self) -> Iterator[Plot]:
        """A method has one colour, and each of its loss terms a line style."""
        curves = []
        for index, row in enumerate(self.rows):
            measurement = row.measurement_on(self.fingerprint)
            if measurement and measurement.is_fitted_per_image:
                for number, (term, points) in enumerate(measurement.curves.groupby("loss", sort=False)):
                    curves.append(
                        (f"{row.name}: {term}", _mean_curve(points), colour(index), line_style(number))
                    )
        if not curves:
            return
        figure, axes = new_axes("Share of the fit", "Weighted loss")
        lines = {}
        for name, values, line_colour, dashes in curves:
            (lines[name],) = axes.plot(SHARES_OF_A_FIT, values, linewidth=1.2, color=line_colour, ls=dashes)
        axes.set_yscale("log")
        format_log_y_axis(axes)
        add_legend(figure, lines)
        yield Plot("curves", "Zero-shot fits", "Each loss term, as the mean over the images.", figure)


def _parameter_count(row: LeaderboardRow) -> float:
    count = row.method_column("params")
    return math.nan if count is None else count


def _jitter(count: int) -> Values:
    """Small offsets that spread dots evenly, with no randomness: multiples of the golden ratio."""
    return 0.36 * (np.arange(count) * 0.618 % 1 - 0.5)


def _mean_curve(points: pd.DataFrame) -> Values:
    """One loss term's mean over the fits of all images and seeds, at each of SHARES_OF_A_FIT."""
    fits = []
    for _, fit in points.groupby(["image", "seed"]):
        shares = (fit["step"] / fit["step"].max()).to_numpy(float)
        fits.append(np.interp(SHARES_OF_A_FIT, shares, fit["value"]))
    return np.mean(fits, axis=0)
