"""Carries out a plan. Each image is read once and given to every method; speeds are measured last."""

import logging
import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache

from srbench.datasets.imageset import ImageFile, ImageSet
from srbench.devices import isolated
from srbench.images.pixels import Pixels
from srbench.metrics.protocols import PROTOCOLS, Pair
from srbench.report.progress import track
from srbench.results.tables import Row, Rows
from srbench.results.writer import RunWriter
from srbench.runner.cells import Cell, report_failure
from srbench.runner.complexity import count_macs, count_parameters
from srbench.runner.plan import Contender, Plan
from srbench.runner.speed import input_size, measure_speed
from srbench.runner.visuals import VisualsCollector

log = logging.getLogger(__name__)

Read = Callable[[], tuple[Pixels, Pixels]]


def execute(plan: Plan, writer: RunWriter) -> Rows:
    by_set = []
    for image_set in plan.image_sets:
        with track(image_set.name) as show:
            by_set.append(SetRun(plan, image_set, writer, show).cells())
    rows = Rows()
    for contender, cells in zip(plan.contenders, zip(*by_set, strict=True), strict=True):
        for cell in cells:
            rows.extend(cell.rows)
        timed = plan.settings.speed and not contender.saved and not all(cell.error for cell in cells)
        speed = _forward_speed(plan, contender, rows) if timed else {}
        facts = _facts(plan, contender)
        rows.summary += [cell.summary(facts, speed) for cell in cells]
    return rows


@dataclass
class SetRun:
    """Every method's pass over one data set."""

    plan: Plan
    image_set: ImageSet
    writer: RunWriter
    show: Callable[[float, str], None]

    def __post_init__(self) -> None:
        self.work_done = 0
        each_seed = sum(
            _work(each, image) for each in self.plan.contenders for image in self.image_set.images
        )
        self.total_work = each_seed * len(self.plan.settings.seeds)

    def cells(self) -> list[Cell]:
        cells = [Cell(self.plan, each, self.image_set, each.error) for each in self.plan.contenders]
        visuals = VisualsCollector(self.image_set)
        for image, read in zip(self.image_set.images, self._readers(), strict=True):
            outputs = {cell.contender.spec.name: self._all_seeds(cell, image, read) for cell in cells}
            if made := {name: sr for name, sr in outputs.items() if sr is not None}:
                visuals.add(image, *read(), made)
        self.writer.add_visuals(
            visuals.result([cell.contender.spec.name for cell in cells if not cell.error])
        )
        return cells

    def _readers(self) -> Iterator[Read]:
        """The next image is decoded while this one is worked on."""
        images = self.image_set.images
        fits = any(each.upscaler and each.upscaler.model.zero_shot for each in self.plan.contenders)
        if fits and self.plan.settings.speed:  # a fit is timed, so nothing may run beside it
            yield from (cache(image.read) for image in images)
            return
        with ThreadPoolExecutor(1) as pool:
            coming = pool.submit(images[0].read)
            for image in images[1:]:
                ready, coming = coming, pool.submit(image.read)
                yield ready.result
            yield coming.result

    def _all_seeds(self, cell: Cell, image: ImageFile, read: Read) -> Pixels | None:
        """Returns the first seed's output, unless the cell has failed."""
        outputs: list[Pixels] = []
        for seed in self.plan.settings.seeds:
            key = cell.key(image.name, seed)
            try:
                if not cell.error:
                    outputs[1:] = [self._measure(cell, key, image, read)]
            except Exception as error:
                cell.error = report_failure(key["method"], f"{key['dataset']}/{key['image']}", error)
            if cell.error:
                self.writer.discard_image(key)
            self.work_done += _work(cell.contender, image)
        return None if cell.error else outputs[0]

    def _measure(self, cell: Cell, key: Row, image: ImageFile, read: Read) -> Pixels:
        def on_step(step: int) -> None:
            self.show((self.work_done + step) / self.total_work, f"{key['method']} on {key['image']}")

        on_step(0)
        settings, (lr, hr) = self.plan.settings, read()
        output = cell.contender.output(key["dataset"], key["image"], lr, key["seed"], on_step)
        pair = PROTOCOLS[settings.protocol].pair(output.pixels, hr, settings.scale, grey_file=image.grey_file)
        cell.add(key, output, self._score(pair, key))
        if settings.save_images:
            self.writer.save_image(key, output.pixels)
        return output.pixels

    def _score(self, pair: Pair, key: Row) -> dict[str, float]:
        with isolated(self.plan.device, key["seed"]):
            scores = {name: float(scorer(pair)) for name, scorer in self.plan.scorers.items()}
        for name, score in scores.items():
            if math.isnan(score):
                raise ValueError(f"{name} is not a number")
            if math.isinf(score):
                subject = "{method} on {dataset}/{image}".format(**key)
                log.warning("%s: %s is infinite, and so is its mean.", subject, name)
        return scores


def _work(contender: Contender, image: ImageFile) -> int:
    return 1 + (contender.upscaler.steps(*image.lr_size) if contender.upscaler else 0)


def _facts(plan: Plan, contender: Contender) -> Row:
    if not (upscaler := contender.upscaler):
        return {}
    model = upscaler.model
    facts: Row = {"origin": upscaler.origin, "training_data": model.training_data}
    if not model.opaque:
        facts["params"] = count_parameters(model.network)
        facts["macs"] = count_macs(
            upscaler.refined(model.network, tiled=False), input_size(plan.settings.scale)
        )
    return facts


def _forward_speed(plan: Plan, contender: Contender, rows: Rows) -> Row:
    assert contender.upscaler
    name, model = contender.spec.name, contender.upscaler.model
    try:
        with track(f"timing {name}", quiet=True) as show:
            network = contender.upscaler.refined(model.scored_network)
            speed = measure_speed(network, plan.settings.scale, plan.device, lambda share: show(share, ""))
    except Exception as error:
        return {"error": report_failure(name, "the speed test's input", error)}
    rows.timings += [{"method": name, **row} for row in speed.timings()]
    columns = speed.columns()
    if model.opaque:
        del columns["peak_memory_mb"]
    # Batched figures leave out the fit, so they would flatter a zero-shot method.
    return columns | ({} if model.zero_shot else speed.batch_columns())
