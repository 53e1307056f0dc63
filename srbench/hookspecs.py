"""The whole plugin contract: the hooks, and the descriptors that they return.

Listing plugins must stay quick, so a plugin's entry module imports torch only inside its loaders.
Every image tensor is float32 RGB in [0, 1], shaped (batch, 3, height, width).
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias

import pluggy

if TYPE_CHECKING:
    import numpy as np
    import torch
    from numpy.random import Generator
    from numpy.typing import NDArray
    from pandas import DataFrame
    from torch import Tensor, nn

    Pixels: TypeAlias = NDArray[np.uint8]
    """An 8-bit RGB image, shaped (height, width, 3)."""
else:
    Pixels = Any  # so that importing this module does not import NumPy

SCALES = (2, 3, 4, 8)

hookspec = pluggy.HookspecMarker("srbench")
hookimpl = pluggy.HookimplMarker("srbench")


@hookspec
def srbench_methods() -> Iterable[Method]:  # type: ignore[empty-body]
    """Return the methods that this plugin offers."""


@hookspec
def srbench_datasets() -> Iterable[Dataset]:  # type: ignore[empty-body]
    """Return the named data sets that this plugin offers."""


@hookspec
def srbench_metrics() -> Iterable[Metric]:  # type: ignore[empty-body]
    """Return the metrics that this plugin offers."""


@hookspec
def srbench_degradations() -> Iterable[Degradation]:  # type: ignore[empty-body]
    """Return the ways to degrade an image that this plugin offers."""


@hookspec
def srbench_run_finished(results: FinishedRun) -> None:
    """Called once a run's folder is complete, also when some of its methods failed."""


class FinishedRun(Protocol):
    """What `srbench_run_finished` can count on. It is given the `srbench.Results` that `run` returns."""

    @property
    def folder(self) -> Path:
        """The run folder."""

    @property
    def summary(self) -> DataFrame:
        """The content of summary.csv."""


@dataclass(frozen=True)
class NoOptions:
    """The options of a method, metric or degradation that has none."""


Degrade: TypeAlias = Callable[["Tensor"], "Tensor"]
"""Makes LR from a uint8 batch whose sides are multiples of the scale."""


@dataclass(frozen=True)
class Setup:
    """What a loader is told about the run."""

    scale: int
    device: torch.device
    degrade: Degrade | None = None
    """How the run makes its LR. Given only where the user asks for it, with `told=true`."""


@dataclass(frozen=True, kw_only=True)
class Published:
    """A score that someone else reported. It is stored as such and never mixed with measured ones."""

    dataset: str
    psnr: float
    ssim: float | None = None
    scale: int = 4
    source: str


@dataclass(frozen=True, kw_only=True)
class Method:
    """A super-resolution method, described without loading it."""

    name: str
    summary: str
    load: Callable[[Any, Setup], Model]
    """Builds the model from an instance of `options`. Raises InputError where it cannot, such as
    without weights. It runs before the first image, so it fetches all that the method will need."""
    options: type = NoOptions
    """A dataclass whose fields all have defaults and are bool, int, float, str, Path or Literal, or
    one of those or None. A ValueError from its `__post_init__` is shown to the user."""
    scales: tuple[int, ...] = SCALES
    paper: str = ""
    published: tuple[Published, ...] = ()
    trainee: Callable[[Any, Setup], Trainee] | None = None
    """Builds a fresh network for `srbench train`. Only supervised methods have one."""
    default: bool = False
    """Whether a run that names no methods includes this one."""


@dataclass(frozen=True, kw_only=True)
class Model:
    """A loaded method. It maps LR to an image `scale` times as large, and is never shown HR."""

    network: nn.Module
    """The network as defined. Parameters and MACs are counted from it."""
    origin: str
    """Where the weights or the recipe come from, in a few words. Every table shows it."""
    training_data: str = "none"
    rewrite: nn.Module | None = None
    """A faster module with the same output, which is scored and timed in `network`'s place."""
    zero_shot: ZeroShot | None = None
    """Given by a method that is fitted to each image. `network` is then an example of what a fit returns."""
    weights_sha256: str | None = None
    """A hash of the weights file. For a zero-shot method, that of the weights that each fit starts from."""
    card: Mapping[str, Any] = field(default_factory=dict)
    """Whatever else decides the output, such as a recipe. It is stored in run.json, and is part of the
    method's identity. End the key of a file's hash with `_sha256`, and a cluster's workers must match it."""
    opaque: bool = False
    """Whether `network` hides its work, so that parameters, MACs and memory cannot be counted."""
    code_sha256: str | None = None
    """For a plugin that runs someone else's model: a hash of that model's code, or "" if it has none.
    It stands in the method's identity in place of the hash of the plugin's own code."""
    self_contained: bool = False
    """Set it if the options, the weights, `card` and the plugin's code are all that decide the output, with
    no configuration file or environment variable beside them. srbench then skips its two costly checks for
    a change: a whole fit on the probe image, and a fresh pass over each data set's largest image."""
    reusable: bool = True
    """False keeps this method's outputs out of the cache."""
    saved_outputs: SavedOutputs | None = None
    """Given by a method whose outputs are image files. `network` is then never run."""

    @property
    def scored_network(self) -> nn.Module:
        return self.network if self.rewrite is None else self.rewrite


@dataclass(frozen=True, kw_only=True)
class DatasetListing:
    """The names in a data set, for a method that must find its own files for them. It holds no pixels."""

    name: str
    folder_names: tuple[str, ...]
    """What people call a folder for this set, the usual name first."""
    scale: int
    degradation: str
    """How its LR was made: `bicubic`, another chain of steps, or `supplied` where it brings its own."""
    images: Mapping[str, tuple[str, ...]]
    """Each image's name, and the other names that it is known by."""


@dataclass(frozen=True, kw_only=True)
class SavedOutputs:
    """Outputs that already exist as image files."""

    locate: Callable[[DatasetListing], Mapping[str, Path]]
    """Returns the file for each image's name, or raises InputError. srbench checks the files' sizes."""


ReportStep: TypeAlias = Callable[[int, "Mapping[str, Tensor]"], None]
"""Takes the number of steps done, and the last step's loss terms as scalar tensors."""


@dataclass(frozen=True, kw_only=True)
class ZeroShot:
    """How a method learns from each input. srbench seeds torch, NumPy and `random`, and times each fit."""

    fit: Callable[[Tensor, ReportStep], nn.Module]
    """Returns a network like `Model.network`, fitted to this one LR image."""
    steps: Callable[[int, int], int]
    """How many steps a fit takes, given the LR image's height and width. It drives the time estimate."""
    min_size: int = 1
    """The shortest LR side that can be fitted."""
    can_be_told: bool = False
    """Whether the fit makes its pairs with `Setup.degrade`, where there is one."""


@dataclass(frozen=True, kw_only=True)
class Trainee:
    """A supervised method's untrained parts, for `srbench train`."""

    network: nn.Module
    architecture: Mapping[str, Any] = field(default_factory=dict)
    """The options that shape the network. Weights load only under the same ones."""
    rewrite: nn.Module | None = None
    """A faster module with the same output, which shares `network`'s parameters."""
    luma_only: bool = False
    """Whether the network maps luma to luma, as `toolkit.OnLuma` runs it. It is then trained on MSE."""
    adversary: Adversary | None = None


@dataclass(frozen=True, kw_only=True)
class Adversary:
    """What a method brings to the adversarial stage."""

    discriminator: nn.Module
    """Maps images to one logit each."""
    extra_losses: Mapping[str, Callable[[Tensor, Tensor], Tensor]] = field(default_factory=dict)
    """Weighted functions of (output, target), added to the content and adversarial losses."""
    wasserstein: bool = False
    """Whether the discriminator is a critic with a gradient penalty, and not a classifier."""


ImageFiles: TypeAlias = Path | tuple[Path, Path]
"""An HR file, or an HR file and the LR file that goes with it."""


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """A named set of HR images."""

    name: str
    summary: str
    locate: Callable[[int], Mapping[str, ImageFiles]]
    """Given the scale, returns each image's name and files, downloading them if need be."""
    terms: str = ""


Channel: TypeAlias = Literal["y", "rounded-y", "grey", "rgb"]
"""What a protocol compares. `grey` is rounded luma on the full 0..255 range: a grey image's own values."""


@dataclass(frozen=True, eq=False)
class Pair:
    """What a metric is given: an output and its HR image, as (height, width, 3) uint8 RGB arrays."""

    sr: Pixels
    hr: Pixels
    border: int
    """How many pixels the protocol crops from each side."""
    channel: Channel = "y"

    def inside_border(self) -> tuple[Pixels, Pixels]:
        """The output and the HR image, with the border cropped."""
        inside = slice(self.border, -self.border or None)
        return self.sr[inside, inside], self.hr[inside, inside]


Scorer: TypeAlias = Callable[[Pair], float]


@dataclass(frozen=True, kw_only=True)
class Metric:
    """A score for one output image. A data set's score is the mean over its images."""

    name: str
    summary: str
    load: Callable[..., Scorer]
    """Builds the scoring function. It is called as `load(device)`, or as `load(options, device)`."""
    higher_is_better: bool
    implementation: str
    """Which variant this is, since tools disagree. It is stored in run.json."""
    options: type = NoOptions
    """A dataclass, as for `Method.options`. Users write `--metrics name:option=value`."""
    bare_option: str | None = None
    """An option that is written without its name, directly after the metric's: `name:value`."""
    details: Callable[[Any], Mapping[str, Any]] | None = None
    """Given the options, returns the fields of this record that depend on them, such as
    `{"higher_is_better": False}`."""
    decimals: int = 4
    min_size: int = 1
    """The shortest side that can be scored, after the protocol's border is cropped."""
    reusable: bool = True
    """False keeps this metric's scores out of the cache."""
    self_contained: bool = False
    """Set it if no configuration file or environment variable shapes the score. srbench then checks for a
    change on a small probe image, and not on one of 523x509 pixels."""
    thread_safe: bool = False
    """Whether it can run beside a network: it uses no random numbers, and no backend flag affects it."""


DegradeStep: TypeAlias = Callable[[Pixels, "Generator"], Pixels]
"""Maps a (height, width, 3) uint8 array to another. All its randomness comes from the generator."""


@dataclass(frozen=True, kw_only=True)
class Degradation:
    """One step of making LR from HR."""

    name: str
    summary: str
    load: Callable[[Any, int], DegradeStep]
    """Builds the step from an instance of `options` and the scale."""
    stage: Literal["hr", "shrink", "lr"]
    """Whether it divides the size by the scale, or else on which side of that it usually comes."""
    options: type = NoOptions
