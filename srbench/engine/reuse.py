"""Looks outputs and scores up in the cache before they are computed, and stores them as soon as they are.

A stale hit is the worst fault that a cache can have, so wherever there is doubt, nothing is reused.
"""

import json
import logging
import threading
from dataclasses import asdict, dataclass

import numpy as np

from srbench.cache.code import digest
from srbench.cache.store import Store
from srbench.datasets.imageset import ImageFile, ImageSet
from srbench.engine.kinds.base import FitLog, ImageJob, OnStep, Output
from srbench.engine.loading import LoadedMethods
from srbench.engine.runner import Description, Identified, Runner
from srbench.errors import RunStoppedError
from srbench.hookspecs import Pair
from srbench.images.pixels import pixel_hash

log = logging.getLogger(__name__)

HEADER_LENGTH_BYTES = 4


@dataclass(frozen=True)
class SpotCheck:
    """A method's fresh output for the largest image of a data set.

    The probe image is small, so it misses a setting that acts only on large inputs, such as a tile size in
    a configuration file. The hash of this output is therefore part of the key of the whole data set.
    """

    image: str
    seed: int
    output: Output
    pixel_hash: str


class OutputCache:
    """Gets each output from the cache or else from the runner. With no store it always asks the runner."""

    def __init__(
        self, store: Store | None, runner: Runner, loaded: LoadedMethods, description: Description
    ) -> None:
        self.store = store
        self.runner = runner
        self.methods = loaded.methods
        self.settings = settings = loaded.request.settings
        how_it_runs = (
            settings.scale,
            settings.precision,
            settings.compile,
            settings.tile,
            settings.tile_overlap,
        )
        self.method_keys: dict[str, str] = {}
        for name, method in self.methods.items():
            may_reuse = method.computes_outputs and method.model.reusable
            if may_reuse and (key := _key(name, description.methods[name], description)):
                self.method_keys[name] = digest([key, how_it_runs])
        self.spot_checks: dict[str, tuple[ImageSet, SpotCheck | None]] = {}
        self.spot_check_locks = {name: threading.Lock() for name in self.methods}

    def output(
        self, method: str, image_set: ImageSet, image: ImageFile, job: ImageJob, on_step: OnStep
    ) -> Output:
        if self.store is None or method not in self.method_keys:
            return self.runner.produce(method, job, on_step)
        check = None
        if not self.methods[method].model.self_contained:
            check = self._spot_check(method, image_set, on_step)
            if check is None:
                return self.runner.produce(method, job, on_step)

        section = self.methods[method].cache_section
        check_hash = check.pixel_hash if check else None
        key = digest([self.method_keys[method], check_hash, image.lr_sha256, job.lr.shape, job.seed])
        if (content := self.store.get(section, key)) is not None:
            return _unpack(content)
        if check and (check.image, check.seed) == (image.name, job.seed):
            output = check.output
        else:
            output = self.runner.produce(method, job, on_step)
        self.store.put(section, key, *_pack(output))
        return output

    def _spot_check(self, method: str, image_set: ImageSet, on_step: OnStep) -> SpotCheck | None:
        """Makes it once for each data set. On a cluster, several threads ask for it at the same time."""
        with self.spot_check_locks[method]:
            if method not in self.spot_checks or self.spot_checks[method][0] is not image_set:
                self.spot_checks[method] = image_set, self._upscale_largest(method, image_set, on_step)
            return self.spot_checks[method][1]

    def _upscale_largest(self, method: str, image_set: ImageSet, on_step: OnStep) -> SpotCheck | None:
        largest = max(image_set.images, key=lambda image: (image.size[0] * image.size[1], image.lr_sha256))
        seed = self.settings.seeds[0]
        try:
            job = ImageJob(largest.read()[0], seed, image_set.name, largest.name)
            output = self.runner.produce(method, job, on_step)
        except RunStoppedError:
            raise
        except Exception:  # it is reported when that image's turn comes
            return None
        return SpotCheck(largest.name, seed, output, pixel_hash(output.pixels))


class ScoreCache:
    """The same for scores. Their key has the output's own pixels, so it does not matter what made those."""

    def __init__(
        self, store: Store | None, runner: Runner, loaded: LoadedMethods, description: Description
    ) -> None:
        self.store = store
        self.runner = runner
        self.metric_names = list(loaded.metrics)
        self.metric_keys: dict[str, str] = {}
        for name, metric in loaded.metrics.items():
            if metric.reusable and (key := _key(name, description.metrics[name], description)):
                self.metric_keys[name] = key

    def scores(self, pair: Pair, hr_sha256: str, seed: int) -> dict[str, float]:
        if self.store is None:
            return self.runner.score(pair, self.metric_names, seed)
        scored = pixel_hash(pair.sr), hr_sha256, pair.hr.shape, pair.border, pair.channel, seed
        keys = {name: digest([key, scored]) for name, key in self.metric_keys.items()}
        scores = {}
        for name, key in keys.items():
            if content := self.store.get("scores", key):
                scores[name] = float(content)
        if missing := [name for name in self.metric_names if name not in scores]:
            for name, score in self.runner.score(pair, missing, seed).items():
                scores[name] = score
                if name in keys:
                    self.store.put("scores", keys[name], repr(score).encode())
        return {name: scores[name] for name in self.metric_names}


def _key(name: str, identified: Identified, description: Description) -> str | None:
    """Hashes an identity together with the code and libraries that run it. None where that is not enough.

    A probe enters the key digit for digit, which is stricter than the tolerance that compares two runs.
    """
    code = identified.plugin_code
    if code is None:
        doubt = "its code exists only in memory"
    elif code.edited_since_start or description.harness_code.edited_since_start:
        doubt = "code was edited after this process started"
    elif not identified.identity.complete:
        doubt = "it failed on the probe image"
    else:
        environment = description.hardware.type, description.versions, asdict(description.harness_code)
        return digest([asdict(identified.identity), asdict(code), environment])
    log.debug("The cache is not used for %s, because %s.", name, doubt)
    return None


def _pack(output: Output) -> tuple[bytes, memoryview]:
    """A cache entry is the length of a JSON header, that header, and the raw pixels."""
    header = json.dumps({"shape": output.pixels.shape, "fit": output.fit and asdict(output.fit)}).encode()
    return len(header).to_bytes(HEADER_LENGTH_BYTES) + header, np.ascontiguousarray(output.pixels).data


def _unpack(content: memoryview) -> Output:
    header_end = HEADER_LENGTH_BYTES + int.from_bytes(content[:HEADER_LENGTH_BYTES])
    header = json.loads(bytes(content[HEADER_LENGTH_BYTES:header_end]))
    pixels = np.frombuffer(content[header_end:], np.uint8).reshape(header["shape"])
    return Output(pixels, FitLog(**header["fit"]) if header["fit"] else None, from_cache=True)
