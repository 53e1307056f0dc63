"""Takes one data set through every method. Each image is read once, and few are in hand at a time."""

import ctypes
import platform
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from srbench.datasets.imageset import ImageFile, ImageSet
from srbench.engine.cells import Cell, report_failure, subject_of
from srbench.engine.job import Output
from srbench.engine.kept import KeptWork
from srbench.engine.visuals import VisualsCollector
from srbench.errors import RunStoppedError
from srbench.hookspecs import Pixels
from srbench.metrics.protocols import PROTOCOLS
from srbench.results.tables import Row
from srbench.results.writer import RunWriter

T = TypeVar("T")
Read = Future[tuple[Pixels, Pixels]]
Job = tuple[Cell, Row, Future[tuple[Output, dict[str, float]]]]

MOST_REMOTE_JOBS = 1024


class AtOnce(Executor):
    """Does each piece of work as it is handed in."""

    def submit(self, work: Callable[..., T], /, *arguments: Any, **keywords: Any) -> Future[T]:
        future: Future[T] = Future()
        try:
            future.set_result(work(*arguments, **keywords))
        except Exception as error:
            traceback.clear_frames(error.__traceback__)  # or they would hold a failed network's memory
            future.set_exception(error)
        return future


@dataclass(frozen=True)
class Lanes:
    """Where each stage runs, and how many images may be started before the first is finished."""

    reading: Executor
    upscaling: Executor
    scoring: Executor
    images_ahead: Callable[[], int]


@contextmanager
def open_lanes(work: KeptWork, workers: Callable[[], int] | None) -> Iterator[Lanes]:
    """`workers` counts a cluster's, where there is one."""
    plan, at_once = work.plan, AtOnce()
    if workers:
        jobs_each = len(plan.methods) * len(plan.settings.seeds)
        # Each of these threads only waits for a worker.
        waiting = ThreadPoolExecutor(MOST_REMOTE_JOBS), ThreadPoolExecutor(MOST_REMOTE_JOBS)
        lanes = Lanes(at_once, *waiting, lambda: min(2 * workers() + 1, MOST_REMOTE_JOBS // jobs_each))
    elif any(map(plan.is_zero_shot, plan.methods)):  # a fit is timed, so nothing may run beside it
        lanes = Lanes(at_once, at_once, at_once, lambda: 0)
    elif all(metric.thread_safe for metric, _ in plan.bench.scorers.values()):
        lanes = Lanes(ThreadPoolExecutor(1), at_once, ThreadPoolExecutor(1), lambda: 1)
    else:
        lanes = Lanes(ThreadPoolExecutor(1), at_once, at_once, lambda: 0)
    try:
        yield lanes
    finally:
        for lane in (lanes.reading, lanes.upscaling, lanes.scoring):
            lane.shutdown(wait=not workers, cancel_futures=True)


@dataclass
class SetRun:
    work: KeptWork
    lanes: Lanes
    image_set: ImageSet
    writer: RunWriter
    show: Callable[[float, str], None]

    def __post_init__(self) -> None:
        self.plan = plan = self.work.plan
        errors = plan.bench.load_errors
        self.cells = [Cell(plan, method, self.image_set, errors.get(method, "")) for method in plan.methods]
        self.visuals = VisualsCollector(self.image_set)
        each_seed = sum(
            self._steps(method, image) for method in plan.methods for image in self.image_set.images
        )
        self.steps_left = each_seed * len(plan.settings.seeds)
        self.steps_done = 0
        # A whole pass counts as one step, so until a fit has begun the estimate would be far too long.
        self.awaits_fit = any(map(plan.is_zero_shot, plan.methods))

    def run(self) -> list[Cell]:
        images = self.image_set.images
        started: deque[tuple[ImageFile, Read, list[Job]]] = deque()
        coming = self.lanes.reading.submit(images[0].read)
        for image, following in zip(images, [*images[1:], None], strict=True):
            read, coming = coming, self.lanes.reading.submit(following.read) if following else coming
            started.append((image, read, list(self._start(image, read))))
            while len(started) > (self.lanes.images_ahead() if following else 0):
                self._finish(*started.popleft())
        self.writer.add_visuals(self.visuals.result([cell.method for cell in self.cells if not cell.error]))
        _release_free_memory()
        return self.cells

    def _start(self, image: ImageFile, read: Read) -> Iterator[Job]:
        for cell in self.cells:
            failed = bool(cell.error)
            for seed in self.plan.settings.seeds:
                key, output = cell.key(image.name, seed), Future[Output]()
                if failed:
                    output.cancel()
                    self.steps_left -= self._steps(cell.method, image)
                else:
                    output = self.lanes.upscaling.submit(self._upscale, key, image, read)
                    failed = output.done() and output.exception() is not None
                yield cell, key, self.lanes.scoring.submit(self._score, key, image, read, output)

    def _upscale(self, key: Row, image: ImageFile, read: Read) -> Output:
        def on_step(step: int) -> None:
            share = (self.steps_done + step) / (self.steps_done + self.steps_left)
            self.show(0 if self.awaits_fit else share, f"{key['method']} on {key['image']}")

        on_step(0)
        self.awaits_fit &= not self.plan.is_zero_shot(key["method"])
        output = self.work.output(
            key["method"], key["dataset"], image, read.result()[0], key["seed"], on_step
        )
        # Work from the cache took no time, so it must not shorten the estimate.
        steps = self._steps(key["method"], image)
        self.steps_done, self.steps_left = (
            self.steps_done + (1 if output.reused else steps),
            self.steps_left - steps,
        )
        return output

    def _score(
        self, key: Row, image: ImageFile, read: Read, made: Future[Output]
    ) -> tuple[Output, dict[str, float]]:
        settings, output = self.plan.settings, made.result()
        protocol = PROTOCOLS[settings.protocol]
        pair = protocol.pair(output.pixels, read.result()[1], settings.scale, grey_file=image.grey_file)
        return output, self.work.scores(pair, image.hr_sha256, key["seed"])

    def _finish(self, image: ImageFile, read: Read, jobs: list[Job]) -> None:
        first_outputs: dict[str, Pixels] = {}
        for cell, key, job in jobs:
            try:
                result = None if cell.error else job.result()
            except RunStoppedError:
                raise
            except Exception as error:
                cell.error, result = report_failure(cell.method, subject_of(key), error), None
            if result is None:
                self.writer.discard_image(key)
                continue
            cell.add(key, *result)
            first_outputs.setdefault(cell.method, result[0].pixels)
            if self.plan.settings.save_images:
                self.writer.save_image(key, result[0].pixels)
        if first_outputs:
            self.visuals.add(image, *read.result(), first_outputs)
        if not image.spooled:
            _release_free_memory()

    def _steps(self, method: str, image: ImageFile) -> int:
        upscaler = self.plan.bench.upscalers.get(method)
        return 1 + (upscaler.steps(*image.lr_size) if upscaler else 0)


def _release_free_memory() -> None:
    """glibc keeps what each thread frees, so its heap grows as images of many sizes are decoded."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
