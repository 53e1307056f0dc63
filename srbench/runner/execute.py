"""Carries out a plan, one method at a time, and gathers the rows of the run's tables."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from statistics import fmean

from srbench.datasets.imageset import ImageFile, ImageSet
from srbench.devices import device_name, isolated
from srbench.errors import one_line
from srbench.hookspecs import Model
from srbench.metrics.protocols import Pair
from srbench.report.progress import track
from srbench.results.tables import Row, Rows
from srbench.results.writer import RunWriter
from srbench.runner.complexity import count_macs, count_parameters
from srbench.runner.job import upscale
from srbench.runner.plan import Contender, Plan
from srbench.runner.speed import input_size, measure_speed

log = logging.getLogger(__name__)


def execute(plan: Plan, writer: RunWriter) -> Rows:
    rows = Rows()
    for contender in plan.contenders:
        if contender.model is None:
            cells = [{"error": contender.error} for _ in plan.image_sets]
        else:
            with track(contender.spec.name) as show:
                cells = MethodRun(plan, contender.spec.name, contender.model, rows, writer, show).cells()
        rows.summary += map(partial(_summary_row, plan, contender), plan.image_sets, cells)
    return rows


def _summary_row(plan: Plan, contender: Contender, image_set: ImageSet, cell: Row) -> Row:
    settings = plan.settings
    return {
        "method": contender.spec.name,
        "dataset": image_set.name,
        "scale": settings.scale,
        "protocol": settings.protocol,
        "degradation": settings.degradation,
        "images": len(image_set.images),
        "status": "failed" if "error" in cell else "ok",
        "device": device_name(plan.device),
        "precision": settings.precision,
        "seeds": len(settings.seeds),
        "fingerprint": image_set.fingerprint,
        **cell,
    }


@dataclass
class MethodRun:
    """One method's pass over every data set."""

    plan: Plan
    name: str
    model: Model
    rows: Rows
    writer: RunWriter
    show: Callable[[float, str], None]

    def __post_init__(self) -> None:
        self.work_done = 0
        self.total_work = sum(map(self._work, self.plan.image_sets))

    def cells(self) -> list[Row]:
        """The method's summary columns for each data set. A failed cell gets no score and no speed."""
        facts = {
            "params": count_parameters(self.model.network),
            "macs": count_macs(self.model.network, input_size(self.plan.settings.scale)),
            "origin": self.model.origin,
            "training_data": self.model.training_data,
        }
        cells = [self._cell(image_set) for image_set in self.plan.image_sets]
        if self.plan.settings.speed and any("error" not in cell for cell in cells):
            speed = self._forward_speed()
            cells = [_with_speed(cell, speed) for cell in cells]
        return [facts | cell for cell in cells]

    def _cell(self, image_set: ImageSet) -> Row:
        settings = self.plan.settings
        work_after = self.work_done + self._work(image_set)
        jobs = [
            (image, {"method": self.name, "dataset": image_set.name, "image": image.name, "seed": seed})
            for image in image_set.images
            for seed in settings.seeds
        ]
        measured: list[dict[str, float]] = []
        for image, key in jobs:
            try:
                measured.append(self._measure(image, key))
            except Exception as error:
                self.work_done = work_after
                for _, unfinished in jobs[len(measured) :]:
                    self.writer.discard_image(unfinished)
                return self._failure(_subject(key), error)
        means = {column: fmean(row[column] for row in measured) for column in measured[0]}
        cell = {name: means[name] for name in self.plan.scorers}
        if self.model.zero_shot and settings.speed:
            # A user pays for the fit on every image, so the throughput includes it.
            rate = 1 / (means["fit_s"] + means["forward_s"])
            cell |= {"fit_s": means["fit_s"], "images_per_s": rate, "mpix_per_s": rate * means["mpix"]}
        return cell

    def _measure(self, image: ImageFile, key: Row) -> dict[str, float]:
        settings = self.plan.settings

        def on_step(step: int) -> None:
            self.show((self.work_done + step) / self.total_work, _subject(key))

        on_step(0)
        lr, hr = image.read()
        output = upscale(self.model, lr, settings.scale, self.plan.device, key["seed"], on_step)
        scores = self._score(Pair(output.pixels, hr, settings.border), key)
        self.work_done += self._steps(image)
        self.rows.images.append(key | scores)
        self.rows.curves += [key | {"step": step, "loss": term, "value": v} for step, term, v in output.curve]
        if self.model.zero_shot and settings.speed:
            self.rows.timings.append(key | {"kind": "fit", "seconds": output.fit_s})
        if settings.save_images:
            self.writer.save_image(key, output.pixels)
        return scores | {"fit_s": output.fit_s, "forward_s": output.forward_s, "mpix": hr.size / 3e6}

    def _score(self, pair: Pair, key: Row) -> dict[str, float]:
        with isolated(self.plan.device, key["seed"]):
            scores = {name: float(scorer(pair)) for name, scorer in self.plan.scorers.items()}
        for name, score in scores.items():
            if math.isnan(score):
                raise ValueError(f"{name} is not a number")
            if math.isinf(score):
                log.warning("%s on %s: %s is infinite, and so is its mean.", self.name, _subject(key), name)
        return scores

    def _forward_speed(self) -> Row:
        self.show(1, "measuring speed")
        try:
            speed = measure_speed(self.model.scored_network, self.plan.settings.scale, self.plan.device)
        except Exception as error:
            return self._failure("the speed test's input", error)
        self.rows.timings += [
            {"method": self.name, "kind": "forward", "batch": batch, "seconds": seconds}
            for batch, samples in speed.samples.items()
            for seconds in samples
        ]
        # Batched figures leave out the fit, so they would flatter a zero-shot method.
        return speed.columns() | ({} if self.model.zero_shot else speed.batch_columns())

    def _failure(self, subject: str, error: Exception) -> Row:
        log.error("%s failed on %s: %s", self.name, subject, one_line(error), exc_info=error)
        return {"error": f"{subject}: {one_line(error)}"}

    def _steps(self, image: ImageFile) -> int:
        return 1 + (self.model.zero_shot.steps(*image.lr_size) if self.model.zero_shot else 0)

    def _work(self, image_set: ImageSet) -> int:
        return len(self.plan.settings.seeds) * sum(map(self._steps, image_set.images))


def _with_speed(cell: Row, speed: Row) -> Row:
    if "error" in cell:
        return cell
    if "error" in speed:
        return speed
    return speed | cell  # a zero-shot cell keeps its own throughput


def _subject(key: Row) -> str:
    return f"{key['dataset']}/{key['image']}"
