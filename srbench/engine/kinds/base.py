"""The interface that the three kinds of method share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, TypeAlias

from srbench.cache.code import CodeHashes, digest
from srbench.cost.speed import Speed
from srbench.datasets.imageset import ImageSet
from srbench.engine.request import Settings
from srbench.errors import InputError
from srbench.hookspecs import Model, Pixels
from srbench.results.identity import Identity
from srbench.results.records import MethodRecord
from srbench.results.rows import SummaryRow
from srbench.specs import MethodSpec

OnStep: TypeAlias = Callable[[int], None]
"""Is told how many steps of a fit are done, to show progress."""
OnProgress: TypeAlias = Callable[[float], None]
"""Is told the share of the work that is done."""


@dataclass(frozen=True)
class ImageJob:
    """All that a method is given to make one output. HR is not part of it, so no method can see HR."""

    lr: Pixels
    seed: int
    dataset: str = ""
    image: str = ""


@dataclass(frozen=True)
class FitLog:
    """How the fit to one image went."""

    fit_seconds: float
    forward_seconds: float
    device: str
    """The hardware that these times were measured on."""
    curve: list[tuple[int, str, float]]
    """Points of the loss curves, as (step, loss term, value)."""


@dataclass(frozen=True)
class Output:
    pixels: Pixels
    fit: FitLog | None = None
    from_cache: bool = False


class LoadedMethod(ABC):
    """A method that is ready to run. It makes outputs, and says what identifies it and what it costs."""

    computes_outputs: ClassVar[bool] = True
    """Whether it can upscale any input, and so be timed, cached, or sent to a cluster's worker."""
    fits_each_image: ClassVar[bool] = False
    """Whether making an output includes a fit. That is timed, so nothing else may run meanwhile."""
    cache_section: ClassVar[str] = "outputs"

    def __init__(self, spec: MethodSpec, model: Model, settings: Settings) -> None:
        self.spec = spec
        self.model = model
        self.settings = settings

    @property
    def origin(self) -> str:
        return ", ".join([self.model.origin, *self.spec.common.origin_notes])

    # Making outputs

    def prepare_for(self, image_set: ImageSet) -> None:
        """Raises InputError, before any work, if there will be no output for one of these images."""
        smallest = min(image_set.images, key=lambda image: min(image.size))
        self.require_large_enough(smallest.path, smallest.lr_size)

    @property
    def smallest_input(self) -> int:
        """The shortest LR side that it can upscale."""
        return 1

    def require_large_enough(self, path: Path, lr_size: Sequence[int]) -> None:
        least = self.smallest_input
        if min(lr_size) < least:
            raise InputError(
                f"{path} is too small for {self.spec.name}, which needs an input of {least} px a side "
                f"({least * self.settings.scale} px of HR). Leave out the image or the method."
            )

    def steps(self, lr_size: Sequence[int]) -> int:
        """How much work one output takes, for the time estimate. A forward pass counts as one step."""
        return 1

    @abstractmethod
    def produce(self, job: ImageJob, on_step: OnStep = lambda step: None) -> Output: ...

    # What identifies it

    @abstractmethod
    def identify(self, plugin_code: CodeHashes | None, *, for_other_devices: bool) -> Identity:
        """With `for_other_devices`, a probe is left out if it would hold on this device only."""

    def _stated_identity(self, plugin_code: CodeHashes | None) -> Identity:
        """The part of the identity that is known without running anything."""
        code = self.model.code_sha256
        if code is None and plugin_code:
            code = plugin_code.source
        # A card may repeat the hash of the code, and one change should not be reported twice.
        card = {key: value for key, value in self.model.card.items() if not code or str(value) != code}
        return Identity(
            options=self.spec.text,
            weights=self.model.weights_sha256,
            code=code or None,
            card={key: digest(value) for key, value in card.items()},
        )

    def add_to_record(self, record: MethodRecord) -> MethodRecord:
        """Fills in what run.json can say only of a method that has loaded."""
        return replace(
            record,
            origin=self.origin,
            training_data=self.model.training_data,
            zero_shot=self.fits_each_image,
            weights_sha256=self.model.weights_sha256,
        )

    # What can be measured of it

    def add_facts(self, row: SummaryRow) -> SummaryRow:
        """Fills in the columns that are the same on every data set and need no timing."""
        return replace(row, origin=self.origin, training_data=self.model.training_data)

    def measure_speed(self, on_progress: OnProgress) -> Speed | None:
        """Times a forward pass. None where there is nothing to time."""
        return None

    def add_speed(self, row: SummaryRow, speed: Speed) -> SummaryRow:
        """Fills in the speed columns that mean something for this kind of method."""
        return row
