"""Does a run's computing on Dask workers: those of an existing cluster, or one for each local device."""

import logging
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any
from uuid import uuid4

from srbench.cluster.worker import RemoteCall, Task, WorkerSetup, require_like_first_worker
from srbench.cost.speed import Speed
from srbench.degradations.chain import DEFAULT_DEGRADATION
from srbench.engine.kinds.base import ImageJob, OnProgress, OnStep, Output
from srbench.engine.loading import LoadedMethods
from srbench.engine.runner import Description
from srbench.errors import InputError, RunStoppedError
from srbench.hookspecs import Pair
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
    """A `Runner` that sends each job to a worker. Only saved images are read in this process."""

    def __init__(self, client: Any, setup: WorkerSetup, local: LoadedMethods) -> None:
        self.client = client
        self.setup = setup
        self.local = local
        if not client.nthreads():
            log.info("Waiting for the cluster's first worker.")
        try:
            client.wait_for_workers(1, FIRST_WORKER_S)
        except TimeoutError as error:
            raise InputError(
                f"No worker joined the cluster in {FIRST_WORKER_S // 60} minutes. Start some."
            ) from error

        # The workers that are there now are checked at once, and later ones at their first job.
        addresses = sorted(client.nthreads())
        self.first_address = addresses[0]
        descriptions = [self._submit("describe", worker=address) for address in addresses]
        self.first_worker: Description = self._result(descriptions[0])
        for description in descriptions[1:]:
            require_like_first_worker(self._result(description), self.first_worker, "A worker")
        self.setup = replace(setup, first_worker=self.first_worker)

    def describe(self) -> Description:
        return replace(self.first_worker, methods=self.setup.client.methods | self.first_worker.methods)

    def worker_count(self) -> int:
        return len(self.client.nthreads())

    def produce(self, method: str, job: ImageJob, on_step: OnStep) -> Output:
        if method not in self.first_worker.methods:
            return self.local.produce(method, job, on_step)
        return self._result(self._submit("produce", method, job))

    def score(self, pair: Pair, metrics: Iterable[str], seed: int) -> dict[str, float]:
        return self._result(self._submit("score", pair, list(metrics), seed))

    def measure_speed(self, method: str, on_progress: OnProgress) -> Speed | None:
        if method not in self.first_worker.methods:
            return self.local.measure_speed(method, on_progress)
        # Every method is timed on one worker, so that the speeds can be compared.
        return self._result(self._submit("measure_speed", method, worker=self.first_address))

    def _submit(self, task: Task, *arguments: Any, worker: str | None = None) -> Any:
        placement = {"workers": [worker], "allow_other_workers": True} if worker else {}
        call = RemoteCall(self.setup, task, arguments)
        return self.client.submit(call, key=f"srbench-{task}-{uuid4().hex}", **placement)

    def _result(self, future: Any) -> Any:
        from distributed.comm.core import CommClosedError

        try:
            return future.result()
        except (CancelledError, CommClosedError) as error:
            raise RunStoppedError("The cluster was lost. Repeat the command to continue.") from error


@contextmanager
def connect(loaded: LoadedMethods, devices: list[str], scheduler: str | None) -> Iterator[Cluster]:
    """Joins the cluster at `scheduler`, or without one starts a local worker for each device."""
    try:
        from distributed import Client, LocalCluster
    except ImportError as error:
        raise InputError("More than one device needs Dask. Run `pip install distributed`.") from error
    setup = _worker_setup(loaded, devices)
    with ExitStack() as stack:
        address = scheduler or stack.enter_context(
            LocalCluster(
                processes=True,
                n_workers=len(devices),
                threads_per_worker=1,
                memory_limit=0,
                silence_logs=logging.ERROR,
                **LOOPBACK_ONLY,
            )
        )
        try:
            client = stack.enter_context(Client(address, timeout=CONNECT_S, set_as_default=False))
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {scheduler}. Check the address.") from error
        yield Cluster(client, setup, loaded)


def _worker_setup(loaded: LoadedMethods, devices: list[str]) -> WorkerSetup:
    specs = [method.spec for method in loaded.methods.values() if method.computes_outputs]
    for spec in specs:
        if not installed().methods.plugin_of(spec.method):
            raise InputError(
                f"{spec.name} exists only in this process, so a worker cannot load it. Save its code in a "
                "file, and name that file in --methods; `srbench list methods` shows how."
            )
    # LR is made in this process, so a worker needs the degradation and its files only for told=true.
    is_told = any(spec.common.told for spec in specs)
    return WorkerSetup(
        run_id=uuid4().hex,
        methods=[(spec.text, spec.common) for spec in specs],
        degradation=loaded.request.degradation_text if is_told else DEFAULT_DEGRADATION,
        settings=loaded.request.settings,
        devices=devices,
        client=loaded.describe(for_other_devices=True),
    )
