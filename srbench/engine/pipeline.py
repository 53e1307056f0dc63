"""Takes one data set through every method. Each image is read once, and few are in memory at a time."""

import ctypes
import platform
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial

from srbench.datasets.imageset import ImageFile, ImageSet
from srbench.engine.crops import VisualsCollector
from srbench.engine.kinds.base import ImageJob, Output
from srbench.engine.loading import LoadedMethods
from srbench.engine.reuse import OutputCache, ScoreCache
from srbench.engine.rows import MethodOnSet, report_failure
from srbench.engine.threads import Executors
from srbench.errors import RunStoppedError
from srbench.hookspecs import Pixels
from srbench.metrics.protocols import PROTOCOLS
from srbench.progress import track
from srbench.results.writer import RunWriter


@dataclass(frozen=True)
class StartedJob:
    """One method on one image with one seed."""

    result: MethodOnSet
    seed: int
    output_and_scores: Future[tuple[Output, dict[str, float]]]


@dataclass(frozen=True)
class StartedImage:
    image: ImageFile
    lr_and_hr: Future[tuple[Pixels, Pixels]]
    jobs: list[StartedJob]


class SetProgress:
    """Turns steps done into the share of a data set that is done."""

    def __init__(self, steps_of_jobs: list[int], show: Callable[[float, str], None]) -> None:
        self.show = show
        self.steps_done = 0
        self.steps_left = sum(steps_of_jobs)
        # A whole forward pass counts as one step, so before the first fit an estimate would be far too long.
        self.waits_for_a_fit = max(steps_of_jobs) > 1

    def begin_job(self, steps: int, description: str) -> None:
        self.at_step(description, 0)
        if steps > 1:
            self.waits_for_a_fit = False

    def at_step(self, description: str, step: int) -> None:
        share = (self.steps_done + step) / (self.steps_done + self.steps_left)
        self.show(0 if self.waits_for_a_fit else share, description)

    def end_job(self, steps: int, *, from_cache: bool) -> None:
        self.steps_done += 1 if from_cache else steps  # a cached fit took no time
        self.steps_left -= steps

    def skip_job(self, steps: int) -> None:
        self.steps_left -= steps


@dataclass(frozen=True)
class Pipeline:
    loaded: LoadedMethods
    outputs: OutputCache
    scores: ScoreCache
    executors: Executors
    writer: RunWriter

    def score_set(self, image_set: ImageSet) -> list[MethodOnSet]:
        """Returns each method's results. A method's fault ends that method's work on this set only."""
        request, images = self.loaded.request, image_set.images
        results = [
            MethodOnSet(spec.name, image_set, error=self.loaded.load_errors.get(spec.name, ""))
            for spec in request.methods
        ]
        steps_of_one_seed = [self._steps(result, image) for result in results for image in images]
        visuals = VisualsCollector(image_set)
        started: deque[StartedImage] = deque()
        with track(image_set.name) as show:
            progress = SetProgress(steps_of_one_seed * len(request.settings.seeds), show)
            next_read = self.executors.reading.submit(images[0].read)
            for index, image in enumerate(images):
                this_read = next_read
                is_last = index == len(images) - 1
                if not is_last:
                    next_read = self.executors.reading.submit(images[index + 1].read)
                started.append(self._start(image, this_read, results, progress))
                while len(started) > (0 if is_last else self.executors.images_ahead()):
                    self._finish(started.popleft(), visuals)
        self.writer.add_visuals(visuals.result([result.method for result in results if not result.error]))
        _release_free_memory()
        return results

    def _start(
        self,
        image: ImageFile,
        lr_and_hr: Future[tuple[Pixels, Pixels]],
        results: list[MethodOnSet],
        progress: SetProgress,
    ) -> StartedImage:
        started = StartedImage(image, lr_and_hr, jobs=[])
        for result in results:
            has_failed = bool(result.error)
            for seed in self.loaded.request.settings.seeds:
                if has_failed:
                    output: Future[Output] = Future()
                    output.cancel()
                    progress.skip_job(self._steps(result, image))
                else:
                    output = self.executors.upscaling.submit(self._upscale, started, result, seed, progress)
                    has_failed = output.done() and output.exception() is not None
                scored = self.executors.scoring.submit(self._score, started, output, seed)
                started.jobs.append(StartedJob(result, seed, scored))
        return started

    def _upscale(
        self, started: StartedImage, result: MethodOnSet, seed: int, progress: SetProgress
    ) -> Output:
        image, image_set = started.image, result.image_set
        steps = self._steps(result, image)
        description = f"{result.method} on {image.name}"
        progress.begin_job(steps, description)
        lr, _ = started.lr_and_hr.result()
        job = ImageJob(lr, seed, image_set.name, image.name)
        on_step = partial(progress.at_step, description)
        output = self.outputs.output(result.method, image_set, image, job, on_step)
        progress.end_job(steps, from_cache=output.from_cache)
        return output

    def _score(
        self, started: StartedImage, future_output: Future[Output], seed: int
    ) -> tuple[Output, dict[str, float]]:
        settings, image = self.loaded.request.settings, started.image
        output = future_output.result()
        _, hr = started.lr_and_hr.result()
        pair = PROTOCOLS[settings.protocol].pair(output.pixels, hr, settings.scale, grey_file=image.grey_file)
        return output, self.scores.scores(pair, image.hr_sha256, seed)

    def _finish(self, started: StartedImage, visuals: VisualsCollector) -> None:
        """Waits for an image's jobs, and records their scores or their failures."""
        image = started.image
        outputs_of_first_seed: dict[str, Pixels] = {}
        for job in started.jobs:
            result, dataset = job.result, job.result.image_set.name
            pixels = None
            if not result.error:
                try:
                    output, scores = job.output_and_scores.result()
                except RunStoppedError:
                    raise
                except Exception as error:
                    result.error = report_failure(result.method, f"{dataset}/{image.name}", error)
                else:
                    pixels = output.pixels
                    result.add(image.name, job.seed, output, scores)
                    outputs_of_first_seed.setdefault(result.method, pixels)
            if self.loaded.request.settings.save_images:
                self.writer.save_image(result.method, dataset, image.name, job.seed, pixels)
        # A failed job's traceback refers to `started`. Without this, that cycle would keep the images alive.
        started.jobs.clear()
        if outputs_of_first_seed:
            visuals.add(image, *started.lr_and_hr.result(), outputs_of_first_seed)
        if not image.spooled:
            _release_free_memory()

    def _steps(self, result: MethodOnSet, image: ImageFile) -> int:
        method = self.loaded.methods.get(result.method)
        return method.steps(image.lr_size) if method else 1


def _release_free_memory() -> None:
    """glibc keeps what each thread frees, so its heap grows as images of many sizes are decoded."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
