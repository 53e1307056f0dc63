"""A run as one measurement for each method and data set. Leaderboards and the gate are built on these."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from srbench.results.folder import Results
from srbench.results.records import DatasetRecord, MethodRecord, MetricRecord, RunRecord, RunSettings
from srbench.results.rows import SummaryRow
from srbench.results.statistics import Scores
from srbench.results.tables import summary_rows

# The speed columns that include a zero-shot method's fit.
COLUMNS_WITH_FIT = ("images_per_s", "mpix_per_s", "fit_s")


class TimingSetup(NamedTuple):
    """Where and how a speed was measured. Two speeds are comparable only if all of it agrees."""

    device: str
    mode: str
    """The precision, with compilation and tiling where they were used."""
    features: str
    """Tells apart the processors to which virtual machines give one name."""


@dataclass(frozen=True, eq=False)
class Measurement:
    """What one run found for one method on one data set."""

    run: Results
    run_name: str
    summary: SummaryRow
    image_names: list[str]
    """Ordered by their pixels' hashes, so that the same images line up in two runs under any names."""
    image_scores: dict[str, Scores]
    """Each metric's scores, shaped (images, seeds). It is empty if the method failed."""

    @property
    def failed(self) -> bool:
        return not self.image_scores

    @property
    def fingerprint(self) -> str:
        """The hash of the data set's pixels, which identifies it across runs."""
        return self.summary.fingerprint

    @property
    def method(self) -> MethodRecord:
        return self.run.record.methods[self.summary.method]

    @property
    def dataset(self) -> DatasetRecord:
        return self.run.record.datasets[self.summary.dataset]

    @property
    def requested_metrics(self) -> dict[str, MetricRecord]:
        return requested_metrics(self.run.record)

    @property
    def is_fitted_per_image(self) -> bool:
        """Whether the method is zero-shot, so that its speed includes a fit and it has loss curves."""
        return self.method.zero_shot

    @property
    def curves(self) -> pd.DataFrame:
        """Its rows of curves.csv."""
        curves = self.run.curves
        return curves[(curves["method"] == self.summary.method) & (curves["dataset"] == self.summary.dataset)]

    def speed(self, column: str) -> float | None:
        """The value of one of the summary's speed columns."""
        return getattr(self.summary, column)

    def timing_setup(self, column: str = "latency_ms") -> TimingSetup:
        device = self.summary.device
        # A fit may have been timed elsewhere: it can come from the cache, or from another worker.
        if column in COLUMNS_WITH_FIT and self.summary.fit_device:
            device = self.summary.fit_device
        settings = self.run.record.settings
        mode = describe_precision(settings)
        if self.summary.tile:
            mode += f", tiles of {self.summary.tile}+{settings.tile_overlap} px"
        return TimingSetup(device, mode, self.run.record.hardware.features)

    def why_not_comparable(self, other: "Measurement") -> list[str]:
        """Why their scores cannot be ranked together, as phrases about this one. Empty if they can."""
        reasons = []
        for setting in ("scale", "protocol", "degradation"):
            ours, theirs = getattr(self.summary, setting), getattr(other.summary, setting)
            if ours != theirs:
                reasons.append(f"{setting} {ours}, not {theirs}")
        same_name = self.summary.dataset == other.summary.dataset
        if not reasons and same_name and self.fingerprint != other.fingerprint:
            what = "LR pixels" if self._hr_hashes() == other._hr_hashes() else "HR images"
            reasons.append(f"{self.summary.dataset} has other {what}")
        their_metrics = other.run.record.metrics
        for name, metric in self.run.record.metrics.items():
            if name in their_metrics and metric.implementation != their_metrics[name].implementation:
                reasons.append(f"another implementation of {name}")
        return reasons

    def _hr_hashes(self) -> list[str]:
        return [self.dataset.images[name].hr_sha256 for name in self.image_names]


def requested_metrics(record: RunRecord) -> dict[str, MetricRecord]:
    """The metrics that a run was asked for. It stores MSE as well, asked or not."""
    return {name: record.metrics[name] for name in record.settings.metrics}


def describe_precision(settings: RunSettings) -> str:
    """Such as `fp32` or `bf16 compiled`."""
    return f"{settings.precision} compiled" if settings.compile else settings.precision


def measurements_of(run: Results, run_name: str) -> list[Measurement]:
    """One for each row of the run's summary, in its order."""
    image_names = {name: _images_by_hash(dataset) for name, dataset in run.record.datasets.items()}
    images = _sort_image_rows(run.images, image_names)
    positions_by_row = images.groupby(["method", "dataset"]).indices
    columns = {metric: images[metric].to_numpy() for metric in run.record.metrics}
    measurements = []
    for row in summary_rows(run.summary):
        scores = {}
        if row.status == "ok":
            positions = positions_by_row[row.method, row.dataset]
            scores = {metric: values[positions].reshape(row.images, -1) for metric, values in columns.items()}
        measurements.append(Measurement(run, run_name, row, image_names[row.dataset], scores))
    return measurements


def _images_by_hash(dataset: DatasetRecord) -> list[str]:
    images = dataset.images
    return sorted(images, key=lambda name: (images[name].hr_sha256, images[name].lr_sha256))


def _sort_image_rows(images: pd.DataFrame, image_names: dict[str, list[str]]) -> pd.DataFrame:
    """Sorts by each image's place in its data set's list of names, and then by seed."""
    places: dict[tuple[str, str], int] = {}
    for dataset, names in image_names.items():
        places |= {(dataset, name): place for place, name in enumerate(names)}
    keys = zip(images["dataset"].tolist(), images["image"].tolist(), strict=True)
    row_places = np.array([places[key] for key in keys])
    return images.iloc[np.lexsort((images["seed"].to_numpy(int), row_places))]
