"""Does a run's work on Dask workers: those of an existing cluster, or one for each local device."""

import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any
from uuid import uuid4

from srbench.cluster.worker import Call, Order, require_alike
from srbench.cost.speed import Speed
from srbench.degradations.chain import DEFAULT
from srbench.engine.bench import Description, Score
from srbench.engine.job import Output
from srbench.engine.plan import Plan
from srbench.errors import InputError, RunStoppedError
from srbench.hookspecs import Pair, Pixels
from srbench.registry import installed

log = logging.getLogger(__name__)

CONNECT_S = 5
FIRST_WORKER_S = 600
LOOPBACK_ONLY: dict[str, Any] = {
    "host": "127.0.0.1",
    "protocol": "tcp://",
    "dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
}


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
            require_alike(self._result(check), self.order, "A worker")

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
        call = Call(self.order, task, arguments)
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
        if not installed().methods.plugin_of(spec.method):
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
