"""Checks every name and number of a run. It imports no torch, so a typo is answered at once."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from srbench.api.wrap import wrap
from srbench.datasets.folders import existing_folder
from srbench.datasets.layouts import find_images
from srbench.degradations.chain import DEFAULT, Chain, parse_chain
from srbench.errors import InputError, look_up, unknown
from srbench.files import user_path
from srbench.hookspecs import SCALES, Dataset, Method
from srbench.metrics.protocols import PROTOCOLS
from srbench.registry import Registry
from srbench.specs import MethodSpec, MetricSpec, parse_metric, parse_spec, split_names

AnyMethod: TypeAlias = str | Method | MethodSpec | Callable[[Any], Any]
AnyDatasets: TypeAlias = str | Path | Iterable[str | Path]

PRECISIONS = {"fp32": "float32", "bf16": "bfloat16", "fp16": "float16"}
MAX_SEED = 2**32
# More than any built-in network sees on one side of a pixel.
DEFAULT_OVERLAP = 40


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Whatever shapes a run besides its methods, data sets and device. run.json stores it as it is."""

    scale: int
    protocol: str = "y"
    metrics: tuple[str, ...] = ("psnr", "ssim")
    degradation: str = DEFAULT
    precision: str = "fp32"
    compile: bool = False
    limit: int | None = None
    seeds: tuple[int, ...] = (0,)
    speed: bool = False
    save_images: bool = False
    tile: int | None = None
    tile_overlap: int = DEFAULT_OVERLAP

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
        return PROTOCOLS[self.protocol].border(self.scale)


@dataclass(frozen=True)
class Request:
    settings: Settings
    specs: list[MethodSpec]
    datasets: list[Dataset]
    metrics: list[MetricSpec]
    chain: Chain
    degradation: str
    """As the user wrote it. The settings have its canonical name."""


def resolve(
    methods: AnyMethod | Iterable[AnyMethod], datasets: AnyDatasets, settings: Settings, registry: Registry
) -> Request:
    listed = (
        [methods] if callable(methods) or isinstance(methods, Method | MethodSpec) else split_names(methods)
    )
    _require_distinct("metric", settings.metrics, "Drop one.")
    chain = parse_chain(settings.degradation, registry.degradations)
    return Request(
        replace(settings, degradation=chain.text),
        resolve_methods(listed, settings.scale, registry),
        resolve_datasets(datasets, registry),
        [parse_metric(name, registry.metrics) for name in dict.fromkeys([*settings.metrics, "mse"])],
        chain,
        settings.degradation,
    )


def resolve_methods(methods: Sequence[object], scale: int, registry: Registry) -> list[MethodSpec]:
    specs = [_method(method, registry) for method in methods]
    for spec in specs:
        spec.require_scale(scale)
    remedy = "Drop one, or give it a label, as in NAME:label=TEXT or srbench.wrap(network, label=TEXT)."
    _require_distinct("method", [spec.name for spec in specs], remedy)
    return specs


def resolve_datasets(datasets: AnyDatasets, registry: Registry) -> list[Dataset]:
    listed = [datasets] if isinstance(datasets, Path) else split_names(datasets)
    places = [_named_set_or_folder(dataset, registry) for dataset in listed]
    _require_distinct("data set", [str(p) if isinstance(p, Path) else p.name for p in places], "Drop one.")
    folders = [place for place in places if isinstance(place, Path)]
    return [_folder(place, folders, registry) if isinstance(place, Path) else place for place in places]


def _method(method: object, registry: Registry) -> MethodSpec:
    if isinstance(method, MethodSpec):
        return method
    if isinstance(method, Method):
        return MethodSpec(method, method.options())
    if isinstance(method, str):
        return parse_spec(method, registry.methods)
    if callable(method) and not isinstance(method, type):
        return wrap(method)
    raise InputError(
        f"A method is a name, an nn.Module, a function or an srbench.Method, not a {type(method).__name__}."
    )


def _named_set_or_folder(dataset: str | Path, registry: Registry) -> Dataset | Path:
    if dataset in registry.datasets:
        return registry.datasets[str(dataset)]
    path = user_path(dataset)
    if path.is_file():
        raise InputError(f"{path} is a file. Give --datasets the folder that holds the HR images.")
    if path.name == dataset and not path.exists():
        raise InputError(f"{unknown('data set', path.name, registry.datasets)} A folder's path works too.")
    # resolve() would swap a link's name for its target's.
    return Path(os.path.abspath(existing_folder(path)))  # noqa: PTH100


def _folder(folder: Path, all_folders: list[Path], registry: Registry) -> Dataset:
    depth = 1
    while any(other != folder and other.parts[-depth:] == folder.parts[-depth:] for other in all_folders):
        depth += 1
    name = Path(*folder.parts[-depth:]).as_posix()
    # Only a named set is checked to be the standard one, so a folder must not pass for it.
    name = f"{name} (folder)" if name.lower() in registry.datasets else name
    return Dataset(name=name, summary="A folder of HR images", locate=partial(find_images, folder))


def _require_distinct(kind: str, names: Iterable[str], remedy: str) -> None:
    counts = Counter(names)
    if not counts:
        raise InputError(f"No {kind} was named. Give at least one; `srbench list` shows them.")
    name, count = counts.most_common(1)[0]
    if count > 1:
        raise InputError(f"The {kind} {name!r} is named twice. {remedy}")
