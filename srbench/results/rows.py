"""The rows of a run's four CSV files as typed records. Each field has the name of its column.

A number that was not measured is None, and text that does not apply is empty.
"""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class SummaryRow:
    """One method on one data set. A failed row has no scores and no speed."""

    method: str
    dataset: str
    scale: int
    protocol: str
    degradation: str
    images: int
    seeds: int
    fingerprint: str
    status: str
    """`ok` or `failed`."""
    error: str = ""
    scores: dict[str, float] = field(default_factory=dict)
    """Each metric's mean. The file has a column for each."""
    origin: str = ""
    training_data: str = ""
    params: int | None = None
    macs: int | None = None
    device: str = ""
    precision: str
    tile: int | None = None
    latency_ms: float | None = None
    latency_iqr_ms: float | None = None
    images_per_s: float | None = None
    mpix_per_s: float | None = None
    peak_memory_mb: float | None = None
    batch: int | None = None
    batch_images_per_s: float | None = None
    fit_s: float | None = None
    fit_device: str = ""


@dataclass(frozen=True, kw_only=True)
class ImageRow:
    """The scores of one method on one image, with one seed."""

    method: str
    dataset: str
    image: str
    seed: int
    scores: dict[str, float]
    """The file has a column for each metric."""


@dataclass(frozen=True, kw_only=True)
class TimingRow:
    """One timed sample. Only a fit's sample names a data set, an image and a seed."""

    method: str
    dataset: str = ""
    image: str = ""
    seed: int | None = None
    kind: str
    batch: int | None = None
    seconds: float
    device: str


@dataclass(frozen=True, kw_only=True)
class CurveRow:
    """One loss term of one fit, averaged over the steps up to `step`."""

    method: str
    dataset: str
    image: str
    seed: int
    step: int
    loss: str
    value: float


@dataclass
class RunRows:
    """Every row of a run. Each field has the name of its CSV file."""

    summary: list[SummaryRow] = field(default_factory=list)
    images: list[ImageRow] = field(default_factory=list)
    timings: list[TimingRow] = field(default_factory=list)
    curves: list[CurveRow] = field(default_factory=list)
