"""Carries out a plan: every data set through every method, and then the speeds, with nothing beside them."""

import logging
from collections.abc import Callable

from srbench.cost.complexity import count_macs, count_parameters
from srbench.cost.speed import input_size
from srbench.engine.cells import report_failure
from srbench.engine.kept import KeptWork
from srbench.engine.pipeline import SetRun, open_lanes
from srbench.engine.plan import Plan
from srbench.errors import RunStoppedError
from srbench.progress import track
from srbench.results.tables import Row, Rows
from srbench.results.writer import RunWriter

log = logging.getLogger(__name__)


def execute(work: KeptWork, writer: RunWriter, workers: Callable[[], int] | None) -> Rows:
    plan, by_set, rows = work.plan, [], Rows()
    with open_lanes(work, workers) as lanes:
        for image_set in plan.image_sets:
            with track(image_set.name) as show:
                by_set.append(SetRun(work, lanes, image_set, writer, show).run())
    if reused := sum(cell.reused for cells in by_set for cell in cells):
        log.info("%d outputs came from the cache; --no-cache computes them again.", reused)
    if work.store and work.store.unpruned:
        work.store.prune()
    for method, cells in zip(plan.methods, zip(*by_set, strict=True), strict=True):
        for cell in cells:
            rows.extend(cell.rows)
        timed = plan.settings.speed and method not in plan.saved and not all(cell.error for cell in cells)
        speed = _forward_speed(work, method, rows) if timed else {}
        facts = {"device": work.description.hardware["device"], **_facts(plan, method)}
        rows.summary += [cell.summary(facts, speed) for cell in cells]
    return rows


def _facts(plan: Plan, method: str) -> Row:
    if not (upscaler := plan.bench.upscalers.get(method)):
        return {}
    model, size = upscaler.model, input_size(plan.settings.scale)
    facts: Row = {"origin": upscaler.origin, "training_data": model.training_data}
    if not model.opaque:
        facts["params"] = count_parameters(model.network)
        facts["macs"] = count_macs(upscaler.refined(model.network, tiled=False), size)
    return facts


def _forward_speed(work: KeptWork, method: str, rows: Rows) -> Row:
    model = work.plan.bench.upscalers[method].model
    try:
        with track(f"timing {method}", quiet=True) as show:
            speed = work.worker.speed(method, lambda share: show(share, ""))
    except RunStoppedError:
        raise
    except Exception as error:
        return {"error": report_failure(method, "the speed test's input", error)}
    rows.timings += [{"method": method, "device": speed.device, **row} for row in speed.timings()]
    columns: Row = {"device": speed.device, **speed.columns()}
    if model.opaque:
        del columns["peak_memory_mb"]
    # Batched figures leave out the fit, so they would flatter a zero-shot method.
    return columns | ({} if model.zero_shot else speed.batch_columns())
