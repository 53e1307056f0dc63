"""A method's identity: the one record that says whether two things are the same method.

It is stored in run.json. The cache, the cluster's workers, the guard on `--out`, the leaderboard and the
gate all decide by it.
"""

import math
from dataclasses import dataclass, field

# How far apart two outputs may be, as a root mean square on the [0, 1] scale, and still count as the same.
# Processors round differently, but that moves the built-in networks' outputs by less than 1e-6.
PROBE_TOLERANCE = 2e-5


@dataclass(frozen=True)
class Probe:
    """A small summary of a method's output on one fixed image.

    The distance between two probes' `values` estimates the root mean square difference of the two outputs.
    """

    input_size: tuple[int, int]
    """The height and width of the probe image."""
    values: tuple[float, ...]

    def agrees_with(self, other: "Probe") -> bool:
        return (
            self.input_size == other.input_size
            and len(self.values) == len(other.values)
            and math.dist(self.values, other.values) <= PROBE_TOLERANCE
        )


@dataclass(frozen=True, kw_only=True)
class Identity:
    """What decides a method's outputs. The machine and the libraries count only where the card names them."""

    options: str
    """The method's name with every option that differs from the default, such as `name:steps=200`."""
    weights: str | None = None
    """A hash of its weights."""
    code: str | None = None
    """A hash of its own source code. None where it has none, or where that cannot be found."""
    card: dict[str, str] = field(default_factory=dict)
    """A hash of each entry of its card."""
    probe: Probe | None = None
    images: dict[str, str] | None = None
    """For saved images: a hash of their pixels on each data set, by the data set's fingerprint."""
    complete: bool = True
    """False where the method needed a probe and failed on the probe image, so that a change could hide."""

    def changes(self, other: "Identity") -> list[str]:
        """The parts that are known to differ, each as words that can follow "changed its"."""
        differing = {
            "options": self.options != other.options,
            "weights": self.weights != other.weights,
            "code": self.code != other.code,
        }
        for key in self.card | other.card:
            name = key.removesuffix("_sha256")
            differing[name] = differing.get(name, False) or self.card.get(key) != other.card.get(key)
        if self.probe and other.probe:
            differing["output on the probe image"] = not self.probe.agrees_with(other.probe)
        if self.images and other.images:
            shared = self.images.keys() & other.images.keys()
            differing["saved images"] = any(self.images[key] != other.images[key] for key in shared)
        return [name for name, differs in differing.items() if differs]

    def is_same_method(self, other: "Identity") -> bool:
        """Whether the two are shown to be one method. Where nothing shows it either way, they are not."""
        if self.changes(other) or not (self.complete and other.complete):
            return False
        if self.images is not None or other.images is not None:
            # A folder may have been refilled, so only a data set that both were scored on can show it.
            return bool((self.images or {}).keys() & (other.images or {}).keys())
        return (self.probe is None) == (other.probe is None)
