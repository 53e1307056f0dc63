"""A checked request, from its plan to its finished run folder."""

from contextlib import ExitStack
from pathlib import Path

from srbench.cache.store import Store
from srbench.cluster.client import connect
from srbench.devices import choose_device
from srbench.engine.execute import execute
from srbench.engine.kept import KeptWork
from srbench.engine.manifest import describe
from srbench.engine.plan import make_plan
from srbench.engine.request import Request
from srbench.errors import InputError
from srbench.registry import Registry
from srbench.results.writer import RunWriter


def carry_out(
    request: Request,
    registry: Registry,
    out: Path | None,
    devices: list[str],
    scheduler: str | None,
    *,
    cache: bool,
) -> Path:
    writer, store, remote = RunWriter(out), Store() if cache else None, bool(scheduler or devices[1:])
    if not devices or (scheduler and devices[1:]):
        raise InputError("--device needs a device, and with --scheduler just one, which every worker uses.")
    for device in devices * (not scheduler):
        choose_device(device)
    # With workers, this process only checks and describes the methods.
    plan = make_plan(request, "cpu" if remote else devices[0])
    description = plan.bench.describe(registry)
    with ExitStack() as stack:
        cluster = stack.enter_context(connect(plan, description, devices, scheduler)) if remote else None
        work = KeptWork(plan, cluster or plan.bench, cluster.description if cluster else description, store)
        try:
            writer.begin(describe(plan, work.description, registry))
        except OSError as error:
            raise InputError(
                f"Cannot write to {writer.folder} ({error.strerror}). Give --out another folder."
            ) from error
        rows = execute(work, writer, cluster.size if cluster else None)
    writer.finish(rows)
    return writer.folder
