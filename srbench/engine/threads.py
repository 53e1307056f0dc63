"""Decides which of reading, upscaling and scoring may overlap, and gives each its threads."""

import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from srbench.engine.loading import LoadedMethods
from srbench.engine.runner import Runner

T = TypeVar("T")

MOST_REMOTE_JOBS = 1024


class InThisThread(Executor):
    """An executor that does each piece of work at once, as it is submitted."""

    def submit(self, work: Callable[..., T], /, *arguments: Any, **keywords: Any) -> Future[T]:
        future: Future[T] = Future()
        try:
            future.set_result(work(*arguments, **keywords))
        except Exception as error:
            traceback.clear_frames(error.__traceback__)  # or they would hold a failed network's memory
            future.set_exception(error)
        return future


@dataclass(frozen=True)
class Executors:
    reading: Executor
    upscaling: Executor
    scoring: Executor
    images_ahead: Callable[[], int]
    """How many more images may be started while the oldest is not yet finished."""


@contextmanager
def executors_for(runner: Runner, loaded: LoadedMethods) -> Iterator[Executors]:
    here = InThisThread()
    on_cluster = runner.worker_count() is not None
    if on_cluster:
        jobs_per_image = len(loaded.request.methods) * len(loaded.request.settings.seeds)

        def enough_for_the_workers() -> int:
            return min(2 * (runner.worker_count() or 0) + 1, MOST_REMOTE_JOBS // jobs_per_image)

        # Each of these threads only waits for a worker.
        executors = Executors(
            here,
            ThreadPoolExecutor(MOST_REMOTE_JOBS),
            ThreadPoolExecutor(MOST_REMOTE_JOBS),
            enough_for_the_workers,
        )
    elif any(method.fits_each_image for method in loaded.methods.values()):
        executors = Executors(here, here, here, lambda: 0)  # a fit is timed, so nothing may run beside it
    elif all(metric.thread_safe for metric in loaded.metrics.values()):
        executors = Executors(ThreadPoolExecutor(1), here, ThreadPoolExecutor(1), lambda: 1)
    else:
        executors = Executors(ThreadPoolExecutor(1), here, here, lambda: 0)
    try:
        yield executors
    finally:
        for executor in (executors.reading, executors.upscaling, executors.scoring):
            executor.shutdown(wait=not on_cluster, cancel_futures=True)
