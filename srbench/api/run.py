"""`srbench.run`: the whole procedure of a run, from the request to the run folder."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from srbench.engine.request import AnyDatasets, AnyMethod, Settings, resolve
from srbench.errors import InputError, one_line
from srbench.files import user_path
from srbench.registry import installed
from srbench.results.records import DEFAULT_TILE_OVERLAP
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
    tile_overlap: int = DEFAULT_TILE_OVERLAP,
    cache: bool = True,
    scheduler: str | None = None,
) -> Results:
    """Scores and times each method on each data set, and writes a run folder.

    Args:
        methods: One method, a list of them, or text with commas between them. A method is a spec such as
            `"name:option=value"`, an `nn.Module`, a function, an `srbench.Method`, or what `srbench.wrap`
            returns. None runs the main built-in methods.
        datasets: Names of data sets, or folders of HR images.
        scale: The upscaling factor: 2, 3, 4 or 8.
        protocol: Which channels are scored, and how much of the border is cropped.
        metrics: What is measured. MSE is always stored as well.
        degradation: How LR is made from HR, such as `"blur+noise"`.
        out: The run folder. None makes a new one in `results/local`.
        limit: Use only the first so many images of each data set.
        seed: The first seed.
        seeds: How many seeds each image is run with. Their scores are averaged.
        speed: Whether the methods are timed.
        device: `"auto"`, `"cpu"`, `"cuda"` or `"cuda:N"`. Several, with commas, share the work.
        precision: `"fp32"`, `"bf16"` or `"fp16"`, for the forward pass that is scored and timed.
        compile: Whether that pass goes through `torch.compile`.
        save_images: Whether each output is kept as a PNG in the run folder.
        tile: Upscale this many input pixels a side at a time, to need less memory.
        tile_overlap: How many more pixels the network sees around each tile.
        cache: Whether outputs and scores are taken from the cache, and stored in it.
        scheduler: The address of a Dask cluster that does the work.

    Returns:
        The content of the run folder. A method that fails raises nothing: `Results.failed` lists its rows.

    Raises:
        InputError: For bad input, before any image is upscaled.

    Example:
        >>> import srbench
        >>> results = srbench.run("bicubic,nearest", "sample", speed=False)
        >>> results.summary["psnr"].round(1).tolist()
        [28.8, 27.4]
    """
    if methods is None:
        methods = [method for method in installed().methods.everything() if method.default]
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
    request = resolve(methods, datasets, settings)
    devices = split_names(device)
    if not devices or (scheduler and len(devices) > 1):
        raise InputError("--device needs a device. With --scheduler it takes one, which every worker uses.")

    # These are imported only now, so that a typo is answered without waiting for torch and pandas.
    from srbench.cache.store import Store
    from srbench.devices import choose_device
    from srbench.engine.loading import load_data_and_methods
    from srbench.engine.manifest import run_record
    from srbench.engine.pipeline import Pipeline
    from srbench.engine.reuse import OutputCache, ScoreCache
    from srbench.engine.rows import time_and_tabulate
    from srbench.engine.runner import Runner
    from srbench.engine.threads import executors_for
    from srbench.results.folder import load
    from srbench.results.writer import RunWriter, usable_folder

    folder = usable_folder(None if out is None else user_path(out))
    store = Store() if cache else None
    if not scheduler:
        for name in devices:
            choose_device(name)  # refuses a device that this machine lacks
    uses_workers = bool(scheduler) or len(devices) > 1
    # With workers, this process loads the methods only to check and describe them.
    image_sets, loaded = load_data_and_methods(request, choose_device("cpu" if uses_workers else devices[0]))

    with ExitStack() as stack:
        runner: Runner = loaded
        if uses_workers:
            from srbench.cluster.client import connect

            runner = stack.enter_context(connect(loaded, devices, scheduler))
        description = runner.describe()
        writer = RunWriter(folder, run_record(loaded, image_sets, description))
        outputs = OutputCache(store, runner, loaded, description)
        scores = ScoreCache(store, runner, loaded, description)
        with executors_for(runner, loaded) as executors:
            pipeline = Pipeline(loaded, outputs, scores, executors, writer)
            scored = [result for image_set in image_sets for result in pipeline.score_set(image_set)]
        if reused := sum(result.outputs_from_cache for result in scored):
            log.info("%d outputs came from the cache; --no-cache computes them again.", reused)
        if store and store.bytes_since_pruning:
            store.prune()
        rows = time_and_tabulate(scored, runner, loaded, description.hardware.device)
    writer.finish(rows)

    results = load(folder)
    try:
        installed().manager.hook.srbench_run_finished(results=results)
    except Exception as error:
        log.warning("A plugin's srbench_run_finished failed: %s", one_line(error), exc_info=True)
    return results
