"""A run's methods and metrics, loaded on one device. A local run and each cluster worker work through one."""

import logging
import math
import platform
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import torch

from srbench.cache.identity import Identity, identify
from srbench.cache.reads import Reads, watching
from srbench.cost.speed import Speed, measure_speed
from srbench.degradations.degrader import Degrader
from srbench.devices import device_features, device_name, isolated
from srbench.engine.job import Output, Upscaler, load_upscaler
from srbench.engine.request import Request
from srbench.errors import InputError, one_line
from srbench.hookspecs import Metric, Pair, Pixels
from srbench.registry import Registry
from srbench.specs import MethodSpec

log = logging.getLogger(__name__)

LIBRARIES = ("srbench-harness", "torch", "numpy", "pillow")


@dataclass(frozen=True)
class Description:
    """Of a bench, in a form that a worker can send."""

    hardware: dict[str, str]
    versions: dict[str, str]
    cards: dict[str, dict[str, Any]]
    methods: dict[str, Identity]
    metrics: dict[str, Identity]


class Score(NamedTuple):
    value: float
    reusable: bool


# What a plugin reads after loading is in no key. It may read it only once, so the process remembers.
_late_readers: set[str] = set()


def _has_read_late(who: str, reads: Reads) -> bool:
    if reads.tensors or any(path.suffix != ".py" for path in reads.files):
        _late_readers.add(who)
    return who in _late_readers


class Bench:
    def __init__(self, request: Request, device: torch.device) -> None:
        self.request, self.device = request, device
        with watching() as self.degradation_reads:
            self.degrader = Degrader(request.chain, request.settings.scale)
        self.upscalers: dict[str, Upscaler] = {}
        self.load_errors: dict[str, str] = {}
        self.scorers: dict[str, tuple[Metric, Callable[[Pair], float]]] = {}
        self.reads: dict[tuple[str, str], Reads] = {}

    def load(self) -> None:
        for spec in self.request.specs:
            try:
                with watching() as self.reads["methods", spec.name]:
                    upscaler = load_upscaler(spec, self.request.settings, self.device, self.degrader.on_batch)
                self.upscalers[spec.name] = upscaler
            except InputError:
                raise
            except Exception as error:
                log.error("%s failed to load: %s", spec.name, one_line(error), exc_info=True)
                self.load_errors[spec.name] = f"loading: {one_line(error)}"
        for metric in self.request.metrics:
            with isolated(self.device, seed=0), watching() as self.reads["metrics", metric.name]:
                self.scorers[metric.name] = metric.metric, metric.load(self.device)

    def output(
        self, method: str, lr: Pixels, seed: int, on_step: Callable[[int], None] = lambda step: None
    ) -> Output:
        with watching() as reads:
            output = self.upscalers[method](lr, seed, on_step)
        return replace(
            output, reusable=not _has_read_late(f"method {self.upscalers[method].spec.text}", reads)
        )

    def scores(self, pair: Pair, names: Iterable[str], seed: int) -> dict[str, Score]:
        scores = {}
        for name in names:
            metric, scorer = self.scorers[name]
            with nullcontext() if metric.thread_safe else isolated(self.device, seed), watching() as reads:
                value = float(scorer(pair))
            if math.isnan(value):
                raise ValueError(f"{name} is not a number")
            scores[name] = Score(value, metric.reusable and not _has_read_late(f"metric {name}", reads))
        return scores

    def speed(self, method: str, show: Callable[[float], None] = lambda share: None) -> Speed:
        upscaler = self.upscalers[method]
        if self.request.settings.compile:
            torch.compiler.reset()  # else it is timed with kernels for any size, which are slower
        return measure_speed(
            upscaler.refined(upscaler.network), self.request.settings.scale, self.device, show
        )

    def describe(self, registry: Registry) -> Description:
        versions = {"python": platform.python_version(), "opencv": cv2.__version__}
        versions |= {name: version(name) for name in LIBRARIES}
        if self.device.type == "cuda":
            versions |= {"cuda": str(torch.version.cuda), "cudnn": str(torch.backends.cudnn.version())}
        return Description(
            hardware={
                "device": device_name(self.device),
                "features": device_features(self.device),
                "type": self.device.type,
                "system": f"{platform.system()} {platform.machine()}",
            },
            versions=versions,
            cards={name: dict(upscaler.model.card) for name, upscaler in self.upscalers.items()},
            methods={
                name: self._identify(upscaler.spec, registry) for name, upscaler in self.upscalers.items()
            },
            metrics={
                name: identify(
                    [registry.metrics.plugin_of(registry.metrics[name.partition(":")[0]]).module],
                    [self.reads["metrics", name]],
                )
                for name, (metric, _) in self.scorers.items()
            },
        )

    def _identify(self, spec: MethodSpec, registry: Registry) -> Identity:
        model, options = self.upscalers[spec.name].model, [spec.options]
        plugins, reads = (
            [getattr(registry.methods.plugin_of(spec.method), "module", None)],
            [self.reads["methods", spec.name]],
        )
        if spec.common.told:
            plugins += [registry.degradations.plugin_of(step).module for step, _ in self.request.chain.steps]
            options += [step_options for _, step_options in self.request.chain.steps]
            reads.append(self.degradation_reads)
        named = [value for each in options for value in asdict(each).values() if isinstance(value, Path)]
        # A zero-shot method's own network is only a pattern, whose random weights follow the first seed.
        networks = [] if model.zero_shot else [model.network]
        identity = identify(plugins, reads, networks, [] if model.saved_outputs else named)
        return identity if model.reusable else replace(identity, doubt="its plugin says that it cannot be")
