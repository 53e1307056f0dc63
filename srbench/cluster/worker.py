"""What runs on a cluster's worker: it loads the run's methods, checks them, and does one job at a time."""

import threading
from dataclasses import dataclass, replace
from typing import Any, Literal

import torch

from srbench.degradations.chain import parse_chain
from srbench.degradations.degrader import Degrader
from srbench.devices import choose_device
from srbench.engine.loading import LoadedMethods
from srbench.engine.request import Request, Settings
from srbench.engine.runner import Description, Identified
from srbench.errors import RunStoppedError, join_with_and, one_line
from srbench.registry import installed
from srbench.results.identity import Identity
from srbench.specs import CommonOptions, parse_metric, parse_spec

Task = Literal["describe", "produce", "score", "measure_speed"]


@dataclass(frozen=True)
class WorkerSetup:
    """What a worker needs to load the run's methods, and what those must then agree with."""

    run_id: str
    methods: list[tuple[str, CommonOptions]]
    """Each method's spec, and its common options, which carry the label."""
    degradation: str
    settings: Settings
    devices: list[str]
    """One device for all workers, or one for each."""
    client: Description
    """The methods and metrics as the process that started the run has them."""
    first_worker: Description | None = None
    """The same on the first worker. Only this can vouch for what depends on the device."""


# Seeds and backend flags belong to the whole process, so a worker does one job at a time.
_one_at_a_time = threading.Lock()
_loaded_by_run: dict[str, tuple[LoadedMethods, Description]] = {}


@dataclass(frozen=True)
class RemoteCall:
    """A call to a method of `LoadedMethods`, which Dask sends to a worker."""

    setup: WorkerSetup
    task: Task
    arguments: tuple[Any, ...]

    def __call__(self) -> Any:
        from distributed import get_worker

        worker, setup = get_worker(), self.setup
        who = f"The worker {worker.address}"
        with _one_at_a_time:
            # Dask leaves each process one thread, however many cores its worker was given.
            torch.set_num_threads(max(torch.get_num_threads(), worker.state.nthreads))
            if setup.run_id not in _loaded_by_run:
                _loaded_by_run.clear()
                device = setup.devices[worker.name if len(setup.devices) > 1 else 0]
                _loaded_by_run[setup.run_id] = _load(setup, device, who)
            loaded, description = _loaded_by_run[setup.run_id]
            if setup.first_worker:
                require_like_first_worker(description, setup.first_worker, who)
            return description if self.task == "describe" else getattr(loaded, self.task)(*self.arguments)


def require_like_first_worker(worker: Description, first: Description, who: str) -> None:
    if worker.hardware.type != first.hardware.type:
        raise RunStoppedError(
            f"{who} runs on {worker.hardware.type}, and another on {first.hardware.type}. "
            "Give --device one of them."
        )
    for name, ours, theirs in _side_by_side(worker, first):
        if changes := ours.identity.changes(theirs.identity):
            raise RunStoppedError(
                f"{who} and another differ in {name}'s {join_with_and(changes)}. Set them up alike. "
                "If it is a plugin's fit that never repeats exactly, set self_contained=True on its Model."
            )


def _load(setup: WorkerSetup, device: str, who: str) -> tuple[LoadedMethods, Description]:
    try:
        request = _request(setup)
        loaded = LoadedMethods(
            request, choose_device(device), Degrader(request.degradation, setup.settings.scale)
        )
        description = loaded.describe()
    except Exception as error:
        raise RunStoppedError(f"{who} cannot set up the run: {one_line(error)}") from error
    for name, failure in loaded.load_errors.items():
        raise RunStoppedError(f"{who} failed at {name}'s {failure}")
    _require_like_client(description, setup.client, who)
    return loaded, description


def _request(setup: WorkerSetup) -> Request:
    registry = installed()
    return Request(
        settings=setup.settings,
        methods=[
            replace(parse_spec(text, registry.methods), common=common) for text, common in setup.methods
        ],
        datasets=[],
        metrics=[parse_metric(name, registry.metrics) for name in setup.client.metrics],
        degradation=parse_chain(setup.degradation, registry.degradations),
        degradation_text=setup.degradation,
    )


def _require_like_client(worker: Description, client: Description, who: str) -> None:
    remedy = "Give it this machine's, and restart it."
    if worker.harness_code.source != client.harness_code.source:
        raise RunStoppedError(f"{who} has another version of srbench. {remedy}")
    for name, ours, theirs in _side_by_side(worker, client):
        if changes := _on_any_device(ours.identity).changes(_on_any_device(theirs.identity)):
            raise RunStoppedError(f"{who} has other {join_with_and(changes)} for {name}. {remedy}")
        if any(code and code.edited_since_start for code in (worker.harness_code, ours.plugin_code)):
            raise RunStoppedError(f"{who} started before its code for {name} last changed. Restart it.")


def _on_any_device(identity: Identity) -> Identity:
    """Of the card it keeps the files' hashes only. Other entries, like a precision, may follow the device."""
    return replace(
        identity, card={key: value for key, value in identity.card.items() if key.endswith("_sha256")}
    )


def _side_by_side(worker: Description, other: Description) -> list[tuple[str, Identified, Identified]]:
    """The name of each of the worker's methods and metrics, with how each of the two has it."""
    methods = [(name, ours, other.methods[name]) for name, ours in worker.methods.items()]
    metrics = [(name, ours, other.metrics[name]) for name, ours in worker.metrics.items()]
    return methods + metrics
