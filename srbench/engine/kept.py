"""A bench's work, looked up in the cache before it is done and stored as soon as it is."""

import json
import logging
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from typing import Protocol

import numpy as np

from srbench.cache.code import digest
from srbench.cache.store import Store
from srbench.cost.speed import Speed
from srbench.datasets.imageset import ImageFile
from srbench.engine.bench import Description, Score
from srbench.engine.job import Output
from srbench.engine.plan import Plan
from srbench.hookspecs import Pair, Pixels
from srbench.images.pixels import pixel_hash

log = logging.getLogger(__name__)

HEADER_BYTES = 4


class Worker(Protocol):
    """A `Bench`, or a cluster that has one on each of its workers."""

    def output(self, method: str, lr: Pixels, seed: int, on_step: Callable[[int], None]) -> Output: ...
    def scores(self, pair: Pair, names: Iterable[str], seed: int) -> dict[str, Score]: ...
    def speed(self, method: str, show: Callable[[float], None]) -> Speed: ...


@dataclass
class KeptWork:
    plan: Plan
    worker: Worker
    description: Description
    store: Store | None

    def __post_init__(self) -> None:
        settings, found = self.plan.settings, self.description
        common = found.hardware["type"], found.versions
        self.method_keys = {}
        for name, upscaler in self.plan.bench.upscalers.items():
            if doubt := found.methods[name].doubt:
                log.debug("Outputs of %s are not reused: %s.", name, doubt)
                continue
            told = settings.degradation if upscaler.spec.common.told else None
            mode = settings.scale, settings.precision, settings.compile, settings.tile, settings.tile_overlap
            method = upscaler.spec.text, found.cards[name], upscaler.model.weights_sha256
            self.method_keys[name] = digest([common, asdict(found.methods[name]), method, mode, told])
        self.metric_keys = {
            name: digest([common, asdict(found.metrics[name]), name, metric.implementation])
            for name, (metric, _) in self.plan.bench.scorers.items()
            if metric.reusable and not found.metrics[name].doubt
        }

    def output(
        self,
        method: str,
        dataset: str,
        image: ImageFile,
        lr: Pixels,
        seed: int,
        on_step: Callable[[int], None],
    ) -> Output:
        if method in self.plan.saved:
            return Output(self.plan.saved[method][dataset][image.name].read())
        if not self.store or method not in self.method_keys:
            return self.worker.output(method, lr, seed, on_step)
        kind = "fits" if self.plan.is_zero_shot(method) else "outputs"
        key = digest([self.method_keys[method], image.lr_sha256, lr.shape, seed])
        if (content := self.store.get(kind, key)) is not None:
            return _unpacked(content)
        output = self.worker.output(method, lr, seed, on_step)
        if output.reusable:
            self.store.put(kind, key, *_packed(output))
        return output

    def scores(self, pair: Pair, hr_sha256: str, seed: int) -> dict[str, float]:
        """Keyed by the output's own pixels, so they hold whatever made those."""
        names, keys, scores = list(self.plan.bench.scorers), {}, {}
        if store := self.store:
            subject = pixel_hash(pair.sr), hr_sha256, pair.hr.shape, pair.border, pair.channel, seed
            keys = {name: digest([key, subject]) for name, key in self.metric_keys.items()}
            scores = {name: float(kept) for name, key in keys.items() if (kept := store.get("scores", key))}
        lacking = [name for name in names if name not in scores]
        for name, score in (self.worker.scores(pair, lacking, seed) if lacking else {}).items():
            scores[name] = score.value
            if store and name in keys and score.reusable:
                store.put("scores", keys[name], repr(score.value).encode())
        return {name: scores[name] for name in names}


def _packed(output: Output) -> tuple[bytes, memoryview]:
    header = json.dumps({**vars(output), "pixels": output.pixels.shape}).encode()
    return len(header).to_bytes(HEADER_BYTES) + header, np.ascontiguousarray(output.pixels).data


def _unpacked(content: memoryview) -> Output:
    end = HEADER_BYTES + int.from_bytes(content[:HEADER_BYTES])
    header = json.loads(bytes(content[HEADER_BYTES:end]))
    return Output(
        **header
        | {"reused": True, "pixels": np.frombuffer(content[end:], np.uint8).reshape(header["pixels"])}
    )
