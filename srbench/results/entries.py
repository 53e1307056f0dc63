"""A run as one entry for each method and data set, with its images in an order that other runs share."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from srbench.errors import InputError
from srbench.results.folder import Results, load

AnyRun: TypeAlias = str | Path | Results
Scores: TypeAlias = NDArray[np.float64]

# The columns that include a zero-shot method's fit.
FITTED = ("images_per_s", "mpix_per_s", "fit_s")


class Hardware(NamedTuple):
    """Speeds are comparable only where this agrees."""

    device: str
    mode: str
    features: str
    """Virtual machines give many processors one name."""


@dataclass(frozen=True, eq=False)
class Entry:
    run: Results
    run_name: str
    row: dict[Any, Any]
    """From summary.csv."""
    images: list[str]
    """Ordered by their pixels' hashes, so that two entries with one fingerprint line up."""
    scores: dict[str, Scores]
    """Each metric's, shaped (images, seeds). A failed entry has none."""

    @property
    def method(self) -> dict[str, Any]:
        return self.run.manifest["methods"][self.row["method"]]

    @property
    def dataset(self) -> dict[str, Any]:
        return self.run.manifest["datasets"][self.row["dataset"]]

    @property
    def metrics(self) -> dict[str, dict[str, Any]]:
        """Those that the run asked for."""
        manifest = self.run.manifest
        return {name: manifest["metrics"][name] for name in manifest["settings"]["metrics"]}

    def hardware(self, column: str = "latency_ms") -> Hardware:
        """Where a speed column was measured. A fit may have come from the cache, or from another worker."""
        manifest, fitted = self.run.manifest, column in FITTED
        device = (fitted and self.row["fit_device"]) or self.row["device"]
        mode = mode_of(manifest["settings"])
        if self.row["tile"]:
            mode += f", tiles of {self.row['tile']}+{manifest['settings']['tile_overlap']} px"
        return Hardware(device, mode, manifest["hardware"].get("features", ""))

    def differences(self, other: "Entry") -> list[str]:
        """Why the two cannot be ranked together, each as a phrase about this one."""
        ours, theirs = self.row, other.row
        reasons = [
            f"{key} {ours[key]}, not {theirs[key]}"
            for key in ("scale", "protocol", "degradation")
            if ours[key] != theirs[key]
        ]
        if (
            not reasons
            and ours["dataset"] == theirs["dataset"]
            and ours["fingerprint"] != theirs["fingerprint"]
        ):
            same_hr = _hr_hashes(self) == _hr_hashes(other)
            reasons.append(f"{ours['dataset']} has other {'LR pixels' if same_hr else 'HR images'}")
        for name, metric in self.run.manifest["metrics"].items():
            if metric["implementation"] != other.run.manifest["metrics"].get(name, metric)["implementation"]:
                reasons.append(f"another implementation of {name}")
        return reasons


def mode_of(settings: dict[str, Any]) -> str:
    """As in `bf16 compiled`."""
    return settings["precision"] + " compiled" * settings.get("compile", False)


def open_runs(runs: AnyRun | Iterable[AnyRun]) -> dict[str, Results]:
    """By the shortest end of each one's path that tells it from the others."""
    listed = [runs] if isinstance(runs, str | Path | Results) else runs
    opened = (run if isinstance(run, Results) else load(run) for run in listed)
    by_path = {run.folder.resolve().parts: run for run in opened}
    if not by_path:
        raise InputError("No run was named. Give at least one folder that `srbench run` wrote.")
    depth = 1
    while len({parts[-depth:] for parts in by_path}) < len(by_path):
        depth += 1
    return {Path(*parts[-depth:]).as_posix(): run for parts, run in by_path.items()}


def entries_of(run: Results, run_name: str) -> list[Entry]:
    manifest = run.manifest
    orders = {
        name: sorted(each["images"], key=lambda image: _hashes(each["images"][image]))
        for name, each in manifest["datasets"].items()
    }
    ranks = {(name, image): rank for name, order in orders.items() for rank, image in enumerate(order)}
    keys = zip(run.images["dataset"].tolist(), run.images["image"].tolist(), strict=True)
    images = run.images.iloc[
        np.lexsort((run.images["seed"].to_numpy(int), np.array([ranks[key] for key in keys])))
    ]
    places = images.groupby(["method", "dataset"]).indices
    columns = {metric: images[metric].to_numpy() for metric in manifest["metrics"]}
    entries = []
    for row in run.summary.to_dict("records"):
        scores = {
            metric: values[places[row["method"], row["dataset"]]].reshape(row["images"], -1)
            for metric, values in columns.items()
            if row["status"] == "ok"
        }
        entries.append(Entry(run, run_name, row, orders[row["dataset"]], scores))
    return entries


def _hashes(image: dict[str, Any]) -> tuple[str, str]:
    return image["hr_sha256"], image["lr_sha256"]


def _hr_hashes(entry: Entry) -> list[str]:
    return [entry.dataset["images"][name]["hr_sha256"] for name in entry.images]
