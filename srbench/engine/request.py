"""Checks every name and number of a run. It imports no torch, so a typo is answered at once."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from srbench.datasets.folders import existing_folder
from srbench.datasets.layouts import find_images
from srbench.degradations.chain import Chain, parse_chain
from srbench.engine.in_memory import in_memory_spec
from srbench.errors import InputError, look_up, unknown_name_error
from srbench.files import user_path
from srbench.hookspecs import SCALES, Dataset, Method
from srbench.metrics.protocols import PROTOCOLS
from srbench.registry import installed
from srbench.results.records import RunSettings
from srbench.specs import MethodSpec, MetricSpec, parse_metric, parse_spec, split_names

AnyMethod: TypeAlias = str | Method | MethodSpec | Callable[[Any], Any]
AnyDatasets: TypeAlias = str | Path | Iterable[str | Path]

PRECISIONS = {"fp32": "float32", "bf16": "bfloat16", "fp16": "float16"}
MAX_SEED = 2**32


@dataclass(frozen=True, kw_only=True)
class Settings(RunSettings):
    """A run's settings, checked as they are made."""

    def __post_init__(self) -> None:
        look_up("protocol", self.protocol, PROTOCOLS)
        look_up("precision", self.precision, PRECISIONS)
        if self.scale not in SCALES:
            scales = ", ".join(map(str, SCALES))
            raise InputError(f"x{self.scale} is not supported. Give --scale one of: {scales}.")
        if self.limit is not None and self.limit < 1:
            raise InputError("--limit must be at least 1.")
        if not self.seeds or not 0 <= self.seeds[0] < MAX_SEED:
            raise InputError(f"--seeds must be at least 1, and --seed from 0 to {MAX_SEED - 1}.")
        if (self.tile is not None and self.tile < 1) or self.tile_overlap < 0:
            raise InputError("--tile must be at least 1, and --tile-overlap at least 0.")

    @property
    def border(self) -> int:
        """How many pixels the protocol crops from each side."""
        return PROTOCOLS[self.protocol].border(self.scale)


@dataclass(frozen=True)
class Request:
    """What a run is asked to do, with every name looked up and nothing loaded yet."""

    settings: Settings
    methods: list[MethodSpec]
    datasets: list[Dataset]
    metrics: list[MetricSpec]
    degradation: Chain
    degradation_text: str
    """As the user wrote it, with any file's whole path. `settings` has the shorter name for tables."""


def resolve(methods: AnyMethod | Iterable[AnyMethod], datasets: AnyDatasets, settings: Settings) -> Request:
    if callable(methods) or isinstance(methods, Method | MethodSpec):
        methods = [methods]
    chain = parse_chain(settings.degradation, installed().degradations)
    method_specs = resolve_methods(split_names(methods), settings.scale)
    chosen_datasets = resolve_datasets(datasets)

    metrics = [parse_metric(text, installed().metrics) for text in settings.metrics]
    metric_names = tuple(metric.name for metric in metrics)
    _require_distinct("metric", metric_names, "Drop one.")
    if "mse" not in metric_names:  # every run stores it
        metrics.append(parse_metric("mse", installed().metrics))
    return Request(
        settings=replace(settings, degradation=chain.text, metrics=metric_names),
        methods=method_specs,
        datasets=chosen_datasets,
        metrics=metrics,
        degradation=chain,
        degradation_text=settings.degradation,
    )


def resolve_methods(methods: Sequence[object], scale: int) -> list[MethodSpec]:
    specs = [_method_spec(method) for method in methods]
    for spec in specs:
        spec.require_scale(scale)
    remedy = "Drop one, or give it a label, as in NAME:label=TEXT or srbench.wrap(network, label=TEXT)."
    _require_distinct("method", [spec.name for spec in specs], remedy)
    return specs


def resolve_datasets(datasets: AnyDatasets) -> list[Dataset]:
    listed = [datasets] if isinstance(datasets, Path) else split_names(datasets)
    found = [_named_set_or_folder(dataset) for dataset in listed]
    names = [str(each) if isinstance(each, Path) else each.name for each in found]
    _require_distinct("data set", names, "Drop one.")
    folders = [each for each in found if isinstance(each, Path)]
    return [_folder_as_dataset(each, folders) if isinstance(each, Path) else each for each in found]


def _method_spec(method: object) -> MethodSpec:
    if isinstance(method, MethodSpec):
        return method
    if isinstance(method, Method):
        return MethodSpec(method, method.options())
    if isinstance(method, str):
        return parse_spec(method, installed().methods)
    if callable(method) and not isinstance(method, type):
        return in_memory_spec(method)
    raise InputError(
        f"A method is a name, an nn.Module, a function or an srbench.Method, not a {type(method).__name__}."
    )


def _named_set_or_folder(dataset: str | Path) -> Dataset | Path:
    named_sets = installed().datasets
    if dataset in named_sets:
        return named_sets[str(dataset)]
    path = user_path(dataset)
    if path.is_file():
        raise InputError(f"{path} is a file. Give --datasets the folder that holds the HR images.")
    if path.name == dataset and not path.exists():
        raise InputError(
            f"{unknown_name_error('data set', path.name, named_sets)} A folder's path works too."
        )
    # resolve() would swap a link's name for its target's.
    return Path(os.path.abspath(existing_folder(path)))  # noqa: PTH100


def _folder_as_dataset(folder: Path, all_folders: list[Path]) -> Dataset:
    """It is named by as much of the end of its path as tells it from the run's other folders."""
    depth = 1
    while any(other != folder and other.parts[-depth:] == folder.parts[-depth:] for other in all_folders):
        depth += 1
    name = Path(*folder.parts[-depth:]).as_posix()
    if name.lower() in installed().datasets:
        # Only a named set is checked to be the standard one, so a folder must not pass for it.
        name = f"{name} (folder)"
    return Dataset(name=name, summary="A folder of HR images", locate=partial(find_images, folder))


def _require_distinct(kind: str, names: Iterable[str], remedy: str) -> None:
    counts = Counter(names)
    if not counts:
        raise InputError(f"No {kind} was named. Give at least one; `srbench list` shows them.")
    name, count = counts.most_common(1)[0]
    if count > 1:
        raise InputError(f"The {kind} {name!r} is named twice. {remedy}")
