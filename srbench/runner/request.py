"""Checks every name and number of a run. It imports no torch, so a typo is answered at once."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from srbench.datasets.folders import existing_folder, hr_images
from srbench.errors import InputError, look_up, unknown
from srbench.files import user_path
from srbench.hookspecs import Dataset, Method, Metric
from srbench.metrics.protocols import PROTOCOLS
from srbench.registry import Registry
from srbench.specs import MethodSpec, parse_spec

SCALES = (2, 3, 4, 8)
MAX_SEED = 2**32


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Whatever shapes a run besides its methods, data sets and device. run.json stores it as it is."""

    scale: int
    protocol: str
    metrics: tuple[str, ...]
    degradation: str = "bicubic"
    precision: str = "fp32"
    limit: int | None
    seeds: tuple[int, ...]
    speed: bool
    save_images: bool

    def __post_init__(self) -> None:
        look_up("protocol", self.protocol, PROTOCOLS)
        if self.scale not in SCALES:
            raise InputError(f"x{self.scale} is not supported. Give --scale one of: 2, 3, 4, 8.")
        if self.limit is not None and self.limit < 1:
            raise InputError("--limit must be at least 1.")
        if not self.seeds or not 0 <= self.seeds[0] < MAX_SEED:
            raise InputError(f"--seeds must be at least 1, and --seed from 0 to {MAX_SEED - 1}.")

    @property
    def border(self) -> int:
        return PROTOCOLS[self.protocol].border(self.scale)


def resolve_methods(methods: Sequence[str | Method], scale: int, registry: Registry) -> list[MethodSpec]:
    specs = [_method(method, registry) for method in methods]
    for spec in specs:
        spec.require_scale(scale)
    _require_distinct("method", [spec.name for spec in specs], "Drop one, or add :label=NAME to it.")
    return specs


def resolve_metrics(names: Sequence[str], registry: Registry) -> list[Metric]:
    _require_distinct("metric", names, "Drop one.")
    return [look_up("metric", name, registry.metrics) for name in dict.fromkeys([*names, "mse"])]


def resolve_datasets(datasets: Sequence[str | Path], registry: Registry) -> list[Dataset]:
    places = [_named_set_or_folder(dataset, registry) for dataset in datasets]
    _require_distinct("data set", [str(p) if isinstance(p, Path) else p.name for p in places], "Drop one.")
    folders = [place for place in places if isinstance(place, Path)]
    return [_folder(place, folders, registry) if isinstance(place, Path) else place for place in places]


def _method(method: object, registry: Registry) -> MethodSpec:
    if isinstance(method, Method):
        return MethodSpec(method, method.options())
    if isinstance(method, str):
        return parse_spec(method, registry.methods)
    raise InputError(f"A method is a name or an srbench.Method, not a {type(method).__name__}.")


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
    return Dataset(name=name, summary="A folder of HR images", locate=lambda scale: hr_images(folder))


def _require_distinct(kind: str, names: Iterable[str], remedy: str) -> None:
    counts = Counter(names)
    if not counts:
        raise InputError(f"No {kind} was named. Give at least one; `srbench list` shows them.")
    name, count = counts.most_common(1)[0]
    if count > 1:
        raise InputError(f"The {kind} {name!r} is named twice. {remedy}")
