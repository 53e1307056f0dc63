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

from srbench.devices import choose_device
from srbench.errors import InputError, RunStoppedError, one_line
from srbench.images.pixels import Pixels
from srbench.metrics.protocols import Pair
from srbench.registry import installed
from srbench.runner.bench import Bench, Description
from srbench.runner.job import Output
from srbench.runner.request import Request, Settings, resolve
from srbench.runner.speed import Speed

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
    methods: list[str]
    degradation: str
    settings: Settings
    devices: list[str]
    expected: Description
    device_type: str | None = None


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
        self.description: Description = self._result(self._submit("describe", worker=self.first))
        self.order = replace(order, device_type=self.description.hardware["type"])
        for check in checks:
            _require_type(self._result(check), self.order, "A worker")

    def size(self) -> int:
        return len(self.client.nthreads())

    def output(self, method: str, lr: Pixels, seed: int, on_step: Callable[[int], None]) -> Output:
        return self._result(self._submit("output", method, lr, seed))

    def scores(self, pair: Pair, names: Iterable[str], seed: int) -> dict[str, float]:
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
    request: Request, expected: Description, devices: list[str], scheduler: str | None
) -> Iterator[Cluster]:
    try:
        from distributed import Client, LocalCluster
    except ImportError as error:
        raise InputError("More than one device needs Dask. Run `pip install distributed`.") from error
    for spec in request.specs:
        if not installed().module_of("methods", spec.method):
            raise InputError(
                f"{spec.name} exists only in this process. Give it as python:factory=FILE.py@NAME."
            )
    methods = [spec.text + f":label={spec.name}" * bool(spec.common.label) for spec in request.specs]
    order = Order(uuid4().hex, methods, request.degradation, request.settings, devices, expected)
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
            _require_type(description, order, f"The worker {worker.address}")
            return description if self.task == "describe" else getattr(bench, self.task)(*self.arguments)


def _checked_bench(order: Order, device: str, who: str) -> tuple[Bench, Description]:
    settings, expected = replace(order.settings, degradation=order.degradation), order.expected
    try:
        request = resolve(order.methods, "sample", settings, installed())
        bench = Bench(request, choose_device(device))
        bench.load()
        found = bench.describe(installed())
    except Exception as error:
        raise RunStoppedError(f"{who} cannot set up the run: {one_line(error)}") from error
    for ours, theirs in ((expected.methods, found.methods), (expected.metrics, found.metrics)):
        for name, identity in ours.items():
            if name not in theirs:
                raise RunStoppedError(f"{who} failed at {name}'s {bench.load_errors[name]}")
            if other := next(
                (part for part in ("code", "weights") if vars(identity)[part] != vars(theirs[name])[part]),
                None,
            ):
                raise RunStoppedError(
                    f"{who} has other {other} for {name}. Give it this machine's, and restart it."
                )
            if theirs[name].stale:
                raise RunStoppedError(f"{who} started before its code for {name} last changed. Restart it.")
    return bench, found


def _require_type(description: Description, order: Order, who: str) -> None:
    if order.device_type not in (None, found := description.hardware["type"]):
        raise RunStoppedError(
            f"{who} runs on {found}, and others on {order.device_type}. Give --device one of them."
        )
