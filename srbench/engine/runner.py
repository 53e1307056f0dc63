"""What the engine needs of whoever does the computing: this process, or a cluster."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol

from srbench.cache.code import CodeHashes
from srbench.cost.speed import Speed
from srbench.engine.kinds.base import ImageJob, OnProgress, OnStep, Output
from srbench.hookspecs import Pair
from srbench.results.identity import Identity
from srbench.results.records import HardwareRecord


@dataclass(frozen=True)
class Identified:
    """A method or a metric, as one process has loaded it."""

    identity: Identity
    plugin_code: CodeHashes | None
    """None for one that exists only in memory."""
    card: dict[str, Any]


@dataclass(frozen=True)
class Description:
    """A picklable summary of the hardware, versions and identities with which the work is done."""

    hardware: HardwareRecord
    versions: dict[str, str]
    harness_code: CodeHashes
    methods: dict[str, Identified]
    metrics: dict[str, Identified]


class Runner(Protocol):
    """`LoadedMethods` is one, and `cluster.client.Cluster` the other."""

    def describe(self) -> Description: ...

    def worker_count(self) -> int | None:
        """How many workers a cluster has at the moment. None where the work is done in this process."""

    def produce(self, method: str, job: ImageJob, on_step: OnStep) -> Output: ...

    def score(self, pair: Pair, metrics: Iterable[str], seed: int) -> dict[str, float]: ...

    def measure_speed(self, method: str, on_progress: OnProgress) -> Speed | None: ...
