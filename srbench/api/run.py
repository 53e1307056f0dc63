"""`srbench.run`."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from srbench.engine.request import DEFAULT_OVERLAP, AnyDatasets, AnyMethod, Settings, resolve
from srbench.errors import one_line
from srbench.files import user_path
from srbench.registry import installed
from srbench.specs import split_names

if TYPE_CHECKING:
    from srbench.results.folder import Results

log = logging.getLogger(__name__)


def run(
    methods: AnyMethod | Iterable[AnyMethod] | None = None,
    datasets: AnyDatasets = "sample",
    *,
    scale: int = 4,
    protocol: str = "y",
    metrics: str | Iterable[str] = ("psnr", "ssim"),
    degradation: str = "bicubic",
    out: str | Path | None = None,
    limit: int | None = None,
    seed: int = 0,
    seeds: int = 1,
    speed: bool = True,
    device: str = "auto",
    precision: str = "fp32",
    compile: bool = False,
    save_images: bool = False,
    tile: int | None = None,
    tile_overlap: int = DEFAULT_OVERLAP,
    cache: bool = True,
    scheduler: str | None = None,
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
        degradation=degradation,
        precision=precision,
        compile=compile,
        limit=limit,
        seeds=tuple(range(seed, seed + seeds)),
        speed=speed,
        save_images=save_images,
        tile=tile,
        tile_overlap=tile_overlap,
    )
    request = resolve(methods, datasets, settings, registry)

    # Only now, so that a typo is answered without waiting for torch and pandas.
    from srbench.engine.session import carry_out
    from srbench.results.folder import load

    folder = None if out is None else user_path(out)
    results = load(carry_out(request, registry, folder, split_names(device), scheduler, cache=cache))
    try:
        registry.manager.hook.srbench_run_finished(results=results)
    except Exception as error:
        log.warning("A plugin's srbench_run_finished failed: %s", one_line(error), exc_info=True)
    return results
