"""Gathers each method's scores on each data set, times the methods, and makes the run's rows."""

import logging
import math
from dataclasses import dataclass, field, replace
from statistics import fmean

from srbench.datasets.imageset import ImageSet
from srbench.devices import is_out_of_memory
from srbench.engine.kinds.base import FitLog, Output
from srbench.engine.loading import LoadedMethods
from srbench.engine.request import Settings
from srbench.engine.runner import Runner
from srbench.errors import RunStoppedError, one_line
from srbench.metrics.protocols import PROTOCOLS
from srbench.progress import track
from srbench.results.rows import CurveRow, ImageRow, RunRows, SummaryRow, TimingRow

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FittedImage:
    image: str
    seed: int
    megapixels: float
    fit: FitLog


@dataclass
class MethodOnSet:
    """One method's results on one data set, which become one row of summary.csv."""

    method: str
    image_set: ImageSet
    error: str = ""
    images: list[ImageRow] = field(default_factory=list)
    fits: list[FittedImage] = field(default_factory=list)
    outputs_from_cache: int = 0

    def add(self, image: str, seed: int, output: Output, scores: dict[str, float]) -> None:
        dataset = self.image_set.name
        for metric, score in scores.items():
            if math.isinf(score):
                log.warning(
                    "%s on %s/%s: %s is infinite, and so is its mean.", self.method, dataset, image, metric
                )
        self.images.append(
            ImageRow(method=self.method, dataset=dataset, image=image, seed=seed, scores=scores)
        )
        if output.fit:
            self.fits.append(FittedImage(image, seed, output.pixels.size / 3e6, output.fit))
        if output.from_cache:
            self.outputs_from_cache += 1


def report_failure(method: str, subject: str, error: Exception) -> str:
    """Logs that a method failed on `subject`, and returns the text for the `error` column."""
    cause = one_line(error)
    if is_out_of_memory(error):
        cause += " (a smaller --tile needs less)"
    log.error("%s failed on %s: %s", method, subject, cause, exc_info=error)
    return f"{subject}: {cause}"


def time_and_tabulate(
    results: list[MethodOnSet], runner: Runner, loaded: LoadedMethods, device: str
) -> RunRows:
    """Call it once all scoring is over, so that nothing runs beside the timing."""
    settings = loaded.request.settings
    rows = RunRows()
    for spec in loaded.request.methods:
        own_results = [result for result in results if result.method == spec.name]
        for result in own_results:
            rows.images += result.images
            rows.curves += _curve_rows(result)
            if settings.speed:
                rows.timings += _fit_timing_rows(result)

        speed, timing_error = None, ""
        if settings.speed and not all(result.error for result in own_results):
            try:
                with track(f"timing {spec.name}", quiet=True) as show:
                    speed = runner.measure_speed(spec.name, lambda share: show(share, ""))
            except RunStoppedError:
                raise
            except Exception as error:
                timing_error = report_failure(spec.name, "the speed test's input", error)
        if speed:
            rows.timings += speed.timing_rows(spec.name)

        method = loaded.methods.get(spec.name)
        for result in own_results:
            row = _summary_row(result, result.error or timing_error, settings, device)
            if method:
                row = method.add_facts(row)
            if method and speed and not row.error:
                row = _with_fit_times(method.add_speed(row, speed), result.fits)
            rows.summary.append(row)
    return rows


def _summary_row(result: MethodOnSet, error: str, settings: Settings, device: str) -> SummaryRow:
    means = {}
    if not error:
        for metric in result.images[0].scores:
            values = [image.scores[metric] for image in result.images]
            means[metric] = PROTOCOLS[settings.protocol].mean(metric, values)
    return SummaryRow(
        method=result.method,
        dataset=result.image_set.name,
        scale=settings.scale,
        protocol=settings.protocol,
        degradation=result.image_set.degradation,
        images=len(result.image_set.images),
        seeds=len(settings.seeds),
        fingerprint=result.image_set.fingerprint(settings.protocol),
        status="failed" if error else "ok",
        error=error,
        scores=means,
        device=device,
        precision=settings.precision,
    )


def _with_fit_times(row: SummaryRow, fits: list[FittedImage]) -> SummaryRow:
    """A user pays for the fit on every image, so the throughput includes it."""
    if not fits:
        return row
    seconds_per_image = fmean(each.fit.fit_seconds + each.fit.forward_seconds for each in fits)
    return replace(
        row,
        fit_s=fmean(each.fit.fit_seconds for each in fits),
        images_per_s=1 / seconds_per_image,
        mpix_per_s=fmean(each.megapixels for each in fits) / seconds_per_image,
        fit_device=" and ".join(sorted({each.fit.device for each in fits})),
    )


def _fit_timing_rows(result: MethodOnSet) -> list[TimingRow]:
    return [
        TimingRow(
            method=result.method,
            dataset=result.image_set.name,
            image=each.image,
            seed=each.seed,
            kind="fit",
            seconds=each.fit.fit_seconds,
            device=each.fit.device,
        )
        for each in result.fits
    ]


def _curve_rows(result: MethodOnSet) -> list[CurveRow]:
    return [
        CurveRow(
            method=result.method,
            dataset=result.image_set.name,
            image=each.image,
            seed=each.seed,
            step=step,
            loss=term,
            value=value,
        )
        for each in result.fits
        for step, term, value in each.fit.curve
    ]
