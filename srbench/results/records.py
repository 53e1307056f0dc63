"""The content of run.json as typed records. Each field has the name of its key in the file.

A field with a default may be absent from a run that an earlier release wrote.
"""

from dataclasses import dataclass, field
from typing import Any

from srbench.hookspecs import Published
from srbench.results.identity import Identity

FORMAT = 1
# More than any built-in network sees on one side of a pixel.
DEFAULT_TILE_OVERLAP = 40


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    """Whatever shapes a run besides its methods, data sets and device."""

    scale: int
    protocol: str = "y"
    metrics: tuple[str, ...] = ("psnr", "ssim")
    """The metrics that were asked for. Every run stores MSE as well."""
    degradation: str = "bicubic"
    precision: str = "fp32"
    compile: bool = False
    limit: int | None = None
    seeds: tuple[int, ...] = (0,)
    speed: bool = False
    save_images: bool = False
    tile: int | None = None
    tile_overlap: int = DEFAULT_TILE_OVERLAP


@dataclass(frozen=True, kw_only=True)
class MethodRecord:
    """One method of a run. One that failed to load has only the fields up to `published`."""

    spec: str
    options: dict[str, Any]
    plugin: str | None
    paper: str
    published: tuple[Published, ...]
    origin: str | None = None
    training_data: str | None = None
    zero_shot: bool = False
    weights_sha256: str | None = None
    card: dict[str, Any] | None = None
    outputs_sha256: dict[str, dict[str, str]] | None = None
    """For saved images: each one's pixel hash, by data set and image."""
    identity: Identity | None = None
    """Runs from before release 0.4.0 have none."""


@dataclass(frozen=True, kw_only=True)
class ImageRecord:
    """One HR image, cropped to a multiple of the scale, and its LR."""

    width: int
    height: int
    hr_sha256: str
    lr_sha256: str


@dataclass(frozen=True, kw_only=True)
class DatasetRecord:
    fingerprint: str
    standard: str | None = None
    """The standard set whose HR images these are."""
    lr: str = "made"
    """`made` by srbench, or `supplied` by the data set."""
    images: dict[str, ImageRecord]


@dataclass(frozen=True, kw_only=True)
class MetricRecord:
    implementation: str
    higher_is_better: bool
    decimals: int
    plugin: str | None = None


@dataclass(frozen=True, kw_only=True)
class HardwareRecord:
    device: str
    features: str = ""
    """A hash that tells apart processors to which a virtual machine gives one name."""
    type: str = ""
    """`cpu` or `cuda`."""
    system: str


@dataclass(frozen=True, kw_only=True)
class ImageSize:
    width: int
    height: int


@dataclass(frozen=True, kw_only=True)
class RunRecord:
    """All of run.json."""

    format: int = FORMAT
    started: str
    finished: str | None = None
    settings: RunSettings
    methods: dict[str, MethodRecord]
    datasets: dict[str, DatasetRecord]
    metrics: dict[str, MetricRecord]
    speed_input: ImageSize
    hardware: HardwareRecord
    backend_flags: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, str]
    rows: dict[str, int] = field(default_factory=dict)
    """How many rows each CSV file has. It is filled in when the run finishes."""
