"""`srbench.run`."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from srbench.errors import InputError, one_line
from srbench.files import user_path
from srbench.hookspecs import Method
from srbench.registry import installed
from srbench.runner.request import Settings, resolve_datasets, resolve_methods, resolve_metrics
from srbench.specs import split_names

if TYPE_CHECKING:
    from srbench.results.folder import Results

log = logging.getLogger(__name__)


def run(
    methods: str | Iterable[str | Method] | None = None,
    datasets: str | Path | Iterable[str | Path] = "sample",
    *,
    scale: int = 4,
    protocol: str = "y",
    metrics: str | Iterable[str] = ("psnr", "ssim"),
    out: str | Path | None = None,
    limit: int | None = None,
    seed: int = 0,
    seeds: int = 1,
    speed: bool = True,
    device: str = "auto",
    save_images: bool = False,
) -> Results:
    """Runs each method on each data set, writes a run folder and returns its content.

    The arguments are those of `srbench run`. Bad input raises InputError before any image is processed.
    A method that fails raises nothing: its rows say so, and `Results.failed` lists them.
    """
    registry = installed()
    if methods is None:
        methods = [name for name, method in registry.methods.items() if method.default]
    settings = Settings(
        scale=scale,
        protocol=protocol,
        metrics=tuple(split_names(metrics)),
        limit=limit,
        seeds=tuple(range(seed, seed + seeds)),
        speed=speed,
        save_images=save_images,
    )
    specs = resolve_methods(split_names(methods), scale, registry)
    chosen_metrics = resolve_metrics(settings.metrics, registry)
    chosen_sets = resolve_datasets(
        [datasets] if isinstance(datasets, Path) else split_names(datasets), registry
    )

    # Only now, so that a typo is answered without waiting for torch and pandas.
    from srbench.results.folder import load
    from srbench.results.writer import RunWriter
    from srbench.runner.execute import execute
    from srbench.runner.manifest import describe
    from srbench.runner.plan import make_plan

    writer = RunWriter(None if out is None else user_path(out))
    plan = make_plan(settings, specs, chosen_sets, chosen_metrics, device)
    try:
        writer.begin(describe(plan, registry))
    except OSError as error:
        raise InputError(
            f"Cannot write to {writer.folder} ({error.strerror}). Give --out another folder."
        ) from error
    writer.finish(execute(plan, writer))
    results = load(writer.folder)
    try:
        registry.manager.hook.srbench_run_finished(results=results)
    except Exception as error:
        log.warning("A plugin's srbench_run_finished failed: %s", one_line(error), exc_info=True)
    return results
