"""The whole plugin contract: the hooks, and the descriptors that they return.

Listing plugins must stay quick, so a plugin's entry module imports torch only inside its loaders.
Every image tensor is float32 RGB in [0, 1], shaped (batch, 3, height, width).
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import pluggy

if TYPE_CHECKING:
    import torch
    from numpy.random import Generator
    from torch import Tensor, nn

    from srbench.images.pixels import Pixels
    from srbench.metrics.protocols import Pair
    from srbench.results.folder import Results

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
def srbench_run_finished(results: Results) -> None:
    """Called once a run's folder is complete, also when some of its cells failed."""


@dataclass(frozen=True)
class NoOptions:
    """The options of a method that has none."""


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
    """What stands behind the name, in a few words. Every table shows it."""
    training_data: str = "none"
    rewrite: nn.Module | None = None
    """A faster module with the same output, which is scored and timed in `network`'s place."""
    zero_shot: ZeroShot | None = None
    weights_sha256: str | None = None
    card: Mapping[str, Any] = field(default_factory=dict)
    """Whatever else decides the output, such as a recipe. It is stored in run.json."""
    opaque: bool = False
    """Whether `network` hides its work, so that parameters, MACs and memory cannot be counted."""
    reusable: bool = True
    """False where something decides the output that is not in the plugin's code, its files or `card`."""
    saved_outputs: SavedOutputs | None = None
    """Images that are scored in place of running `network`."""

    @property
    def scored_network(self) -> nn.Module:
        return self.network if self.rewrite is None else self.rewrite


@dataclass(frozen=True, kw_only=True)
class SavedOutputs:
    folder: Path
    same_lr: bool = False
    """Whether the user states that they were made from the run's LR. Otherwise that must be bicubic."""


ReportStep: TypeAlias = Callable[[int, "Mapping[str, Tensor]"], None]
"""Takes the number of steps done, and the last step's loss terms as scalar tensors."""


@dataclass(frozen=True, kw_only=True)
class ZeroShot:
    """How a method learns from each input. The harness seeds torch before each fit and times it."""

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
    """A supervised method's untrained parts."""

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


@dataclass(frozen=True, kw_only=True)
class Metric:
    """A score for one output image. A data set's score is the mean over its images."""

    name: str
    summary: str
    load: Callable[[torch.device], Callable[[Pair], float]]
    higher_is_better: bool
    implementation: str
    """Which variant this is, since tools disagree. It is stored in run.json."""
    decimals: int = 4
    min_size: int = 1
    """The shortest side that can be scored, after the protocol's border is taken off."""
    reusable: bool = True
    """False where something decides the score that is not in the plugin's code or its files."""
    thread_safe: bool = False
    """Whether it can run beside a network: it uses no random numbers, and no backend flag affects it."""


DegradeStep: TypeAlias = Callable[["Pixels", "Generator"], "Pixels"]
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
