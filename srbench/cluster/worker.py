"""What runs on a cluster's worker: its own bench, checked against the run's, and one task at a time."""

import threading
from dataclasses import dataclass, replace
from typing import Any

import torch

from srbench.degradations.chain import parse_chain
from srbench.devices import choose_device
from srbench.engine.bench import Bench, Description
from srbench.engine.request import Request, Settings
from srbench.errors import RunStoppedError, one_line, some
from srbench.registry import installed
from srbench.specs import CommonOptions, parse_metric, parse_spec


@dataclass(frozen=True)
class Order:
    """What a worker needs to set up its own bench, and what that must then agree with."""

    token: str
    methods: list[tuple[str, CommonOptions]]
    degradation: str
    settings: Settings
    devices: list[str]
    expected: Description
    first: Description | None = None
    """The first worker's, which has what depends on the device."""


# Seeds and backend flags belong to the whole process, so a worker does one job at a time.
_one_at_a_time = threading.Lock()
_set_up: dict[str, tuple[Bench, Description]] = {}


@dataclass(frozen=True)
class Call:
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
            require_alike(description, order, f"The worker {worker.address}")
            return description if self.task == "describe" else getattr(bench, self.task)(*self.arguments)


def _checked_bench(order: Order, device: str, who: str) -> tuple[Bench, Description]:
    registry, expected = installed(), order.expected
    try:
        specs = [replace(parse_spec(text, registry.methods), common=common) for text, common in order.methods]
        metrics, chain = (
            [parse_metric(name, registry.metrics) for name in expected.metrics],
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


def require_alike(description: Description, order: Order, who: str) -> None:
    first = order.first or description
    if (ours := description.hardware["type"]) != (theirs := first.hardware["type"]):
        raise RunStoppedError(f"{who} runs on {ours}, and another on {theirs}. Give --device one of them.")
    for name, card in description.cards.items():
        other = first.cards[name]
        if keys := [key for key in card | other if card.get(key) != other.get(key)]:
            raise RunStoppedError(f"{who} and another differ in {name}'s {some(keys)}. Set them up alike.")
