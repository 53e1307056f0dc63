"""The options of the built-in degradations. Listing plugins imports this, so it must not import numpy."""

from dataclasses import dataclass
from pathlib import Path

MAX_SIGMA = 20
MAX_KERNEL_SIDE = 129


@dataclass(frozen=True)
class BlurOptions:
    sigma: float = 1.6
    """The Gaussian's standard deviation in HR pixels. With `across`, it applies along `angle`."""
    across: float | None = None
    """The standard deviation at right angles to `angle`, for an anisotropic blur."""
    angle: float | None = None
    """Degrees anticlockwise from horizontal."""
    size: int | None = None
    """The kernel's side in pixels. By default it covers three standard deviations each way."""

    def __post_init__(self) -> None:
        if not all(0 < sigma <= MAX_SIGMA for sigma in (self.sigma, self.across) if sigma is not None):
            raise ValueError(f"sigma and across must be above 0 and at most {MAX_SIGMA} HR pixels.")
        if self.angle is not None and self.across is None:
            raise ValueError("angle applies only to an anisotropic blur. Set across= too.")
        if self.size is not None and self.size not in range(1, MAX_KERNEL_SIDE + 1, 2):
            raise ValueError(f"size must be odd, from 1 to {MAX_KERNEL_SIDE}.")


@dataclass(frozen=True)
class KernelOptions:
    path: Path | None = None


@dataclass(frozen=True)
class NoiseOptions:
    sigma: float = 10.0
    """The standard deviation, on the 0..255 scale."""
    seed: int | None = None

    def __post_init__(self) -> None:
        if not 0 < self.sigma <= 255:
            raise ValueError("sigma is on the 0..255 scale, and must be above 0 and at most 255.")
        if self.seed is not None and self.seed < 0:
            raise ValueError("seed cannot be negative.")


@dataclass(frozen=True)
class JpegOptions:
    quality: int = 75

    def __post_init__(self) -> None:
        if not 1 <= self.quality <= 100:
            raise ValueError("quality must be from 1 to 100.")
