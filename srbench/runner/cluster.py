"""Does a run's work on Dask workers: those of an existing cluster, or one for each local device."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any
from uuid import uuid4

import torch

from srbench.degradations.chain import DEFAULT, parse_chain
from srbench.devices import choose_device
from srbench.errors import InputError, RunStoppedError, one_line
from srbench.images.pixels import Pixels
from srbench.metrics.protocols import Pair
from srbench.registry import installed
from srbench.runner.bench import Bench, Description, Score
from srbench.runner.job import Output
from srbench.runner.plan import Plan
from srbench.runner.request import Request, Settings
from srbench.runner.speed import Speed
from srbench.specs import Common, parse_spec

log = logging.getLogger(__name__)

CONNECT_S = 5
FIRST_WORKER_S = 600
LOOPBACK_ONLY: dict[str, Any] = {
    "host": "127.0.0.1",
    "protocol": "tcp://",
    "dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
}


@dataclass(frozen=True)
class Order:
    """What a worker needs to set up its own bench, and what that must then agree with."""

    token: str
    methods: list[tuple[str, Common]]
    degradation: str
    settings: Settings
    devices: list[str]
    expected: Description
    first: Description | None = None
    """The first worker's, which has what depends on the device."""


class Cluster:
    def __init__(self, client: Any, order: Order) -> None:
        self.client, self.order = client, order
        if not client.nthreads():
            log.info("Waiting for the cluster's first worker.")
        try:
            client.wait_for_workers(1, FIRST_WORKER_S)
        except TimeoutError as error:
            raise InputError(
                f"No worker joined the cluster in {FIRST_WORKER_S // 60} minutes. Start some."
            ) from error
        # Workers that join later are checked at their first job.
        self.first, *others = sorted(client.nthreads())
        checks = [self._submit("describe", worker=address) for address in others]
        first: Description = self._result(self._submit("describe", worker=self.first))
        self.order, ours = replace(order, first=first), order.expected
        self.description = replace(
            first, cards=ours.cards | first.cards, methods=ours.methods | first.methods
        )
        for check in checks:
            _require_alike(self._result(check), self.order, "A worker")

    def size(self) -> int:
        return len(self.client.nthreads())

    def output(self, method: str, lr: Pixels, seed: int, on_step: Callable[[int], None]) -> Output:
        return self._result(self._submit("output", method, lr, seed))

    def scores(self, pair: Pair, names: Iterable[str], seed: int) -> dict[str, Score]:
        return self._result(self._submit("scores", pair, list(names), seed))

    def speed(self, method: str, show: Callable[[float], None]) -> Speed:
        """All on one worker, so that the speeds can be compared."""
        return self._result(self._submit("speed", method, worker=self.first))

    def _submit(self, task: str, *arguments: Any, worker: str | None = None) -> Any:
        placement = {"workers": [worker], "allow_other_workers": True} if worker else {}
        call = _Call(self.order, task, arguments)
        return self.client.submit(call, key=f"srbench-{task}-{uuid4().hex}", **placement)

    def _result(self, future: Any) -> Any:
        from distributed.comm.core import CommClosedError

        try:
            return future.result()
        except (CancelledError, CommClosedError) as error:
            raise RunStoppedError("The cluster was lost. Repeat the command to continue.") from error


@contextmanager
def connect(
    plan: Plan, expected: Description, devices: list[str], scheduler: str | None
) -> Iterator[Cluster]:
    try:
        from distributed import Client, LocalCluster
    except ImportError as error:
        raise InputError("More than one device needs Dask. Run `pip install distributed`.") from error
    # Saved outputs are read here, and LR is made here, so workers need none of their files.
    specs = [upscaler.spec for name, upscaler in plan.bench.upscalers.items() if name not in plan.saved]
    for spec in specs:
        if not installed().module_of("methods", spec.method):
            raise InputError(
                f"{spec.name} exists only in this process. Give it as python:factory=FILE.py@NAME."
            )
    degradation = plan.bench.request.degradation if any(spec.common.told for spec in specs) else DEFAULT
    methods = [(spec.text, spec.common) for spec in specs]
    order = Order(uuid4().hex, methods, degradation, plan.settings, devices, expected)
    with ExitStack() as stack:
        local = {
            "n_workers": len(devices),
            "threads_per_worker": 1,
            "memory_limit": 0,
            "silence_logs": logging.ERROR,
        }
        address = scheduler or stack.enter_context(LocalCluster(processes=True, **local, **LOOPBACK_ONLY))
        try:
            client = stack.enter_context(Client(address, timeout=CONNECT_S, set_as_default=False))
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {scheduler}. Check the address.") from error
        yield Cluster(client, order)


# Seeds and backend flags belong to the whole process, so a worker does one job at a time.
_one_at_a_time = threading.Lock()
_set_up: dict[str, tuple[Bench, Description]] = {}


@dataclass(frozen=True)
class _Call:
    order: Order
    task: str
    arguments: tuple[Any, ...]

    def __call__(self) -> Any:
        from distributed import get_worker

        worker, order = get_worker(), self.order
        with _one_at_a_time:
            # Dask leaves each process one thread, however many cores its worker was given.
            torch.set_num_threads(max(torch.get_num_threads(), worker.state.nthreads))
            if order.token not in _set_up:
                _set_up.clear()
                device = order.devices[worker.name if len(order.devices) > 1 else 0]
                _set_up[order.token] = _checked_bench(order, device, f"The worker {worker.address}")
            bench, description = _set_up[order.token]
            _require_alike(description, order, f"The worker {worker.address}")
            return description if self.task == "describe" else getattr(bench, self.task)(*self.arguments)


def _checked_bench(order: Order, device: str, who: str) -> tuple[Bench, Description]:
    registry, expected = installed(), order.expected
    try:
        specs = [replace(parse_spec(text, registry.methods), common=common) for text, common in order.methods]
        metrics, chain = (
            map(registry.metric, expected.metrics),
            parse_chain(order.degradation, registry.degradations),
        )
        bench = Bench(
            Request(order.settings, specs, [], list(metrics), chain, order.degradation), choose_device(device)
        )
        bench.load()
        found = bench.describe(registry)
    except Exception as error:
        raise RunStoppedError(f"{who} cannot set up the run: {one_line(error)}") from error
    for name, failure in bench.load_errors.items():
        raise RunStoppedError(f"{who} failed at {name}'s {failure}")
    for ours, theirs in ((expected.methods, found.methods), (expected.metrics, found.metrics)):
        for name, identity in theirs.items():
            if (identity.code, identity.weights) != (ours[name].code, ours[name].weights):
                other = "code" if identity.code != ours[name].code else "weights or files"
                raise RunStoppedError(
                    f"{who} has other {other} for {name}. Give it this machine's, and restart it."
                )
            if identity.stale:
                raise RunStoppedError(f"{who} started before its code for {name} last changed. Restart it.")
    return bench, found


def _require_alike(description: Description, order: Order, who: str) -> None:
    first = order.first or description
    if (ours := description.hardware["type"]) != (theirs := first.hardware["type"]):
        raise RunStoppedError(f"{who} runs on {ours}, and another on {theirs}. Give --device one of them.")
    for name, card in description.cards.items():
        if card != first.cards[name]:
            raise RunStoppedError(f"{who} and another describe {name} differently. Set them up alike.")
