"""The built-in degradations, registered as an ordinary plugin."""

from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

from srbench.hookspecs import Degradation, DegradeStep, NoOptions, hookimpl

MAX_SIGMA = 20
MAX_KERNEL_SIDE = 129


@dataclass(frozen=True)
class BlurOptions:
    sigma: float = 1.6
    across: float | None = None
    angle: float | None = None
    size: int | None = None

    def __post_init__(self) -> None:
        if not all(0 < sigma <= MAX_SIGMA for sigma in (self.sigma, self.across) if sigma is not None):
            raise ValueError(f"sigma and across are in HR pixels, above 0 and up to {MAX_SIGMA}.")
        if self.angle is not None and self.across is None:
            raise ValueError("a round blur has no angle. Give across= too.")
        if self.size is not None and self.size not in range(1, MAX_KERNEL_SIDE + 1, 2):
            raise ValueError(f"size must be odd, from 1 to {MAX_KERNEL_SIDE}.")


@dataclass(frozen=True)
class KernelOptions:
    path: Path | None = None


@dataclass(frozen=True)
class NoiseOptions:
    sigma: float = 10.0
    seed: int | None = None

    def __post_init__(self) -> None:
        if not 0 < self.sigma <= 255 or (self.seed or 0) < 0:
            raise ValueError("sigma is in levels, above 0 and up to 255, and seed cannot be negative.")


@dataclass(frozen=True)
class JpegOptions:
    quality: int = 75

    def __post_init__(self) -> None:
        if not 1 <= self.quality <= 100:
            raise ValueError("quality must be from 1 to 100.")


STEPS: list[tuple[str, Literal["hr", "shrink", "lr"], type, str]] = [
    ("bicubic", "shrink", NoOptions, "MATLAB's cubic downscale, as the standard test sets use"),
    ("nearest", "shrink", NoOptions, "Keeps one pixel of each block, as MATLAB's nearest does"),
    ("kernel", "shrink", KernelOptions, "Downscales with a kernel from a .npy, .mat or text file"),
    ("blur", "hr", BlurOptions, "Gaussian blur; anisotropic with across= and angle="),
    ("noise", "lr", NoiseOptions, "Gaussian noise in each channel, with sigma on the 0..255 scale"),
    ("jpeg", "lr", JpegOptions, "JPEG compression, with 4:2:0 chroma"),
]


def _load(name: str, options: Any, scale: int) -> DegradeStep:
    return getattr(import_module("srbench.degradations.steps"), name)(options, scale)


@hookimpl
def srbench_degradations() -> list[Degradation]:
    return [
        Degradation(name=name, stage=stage, options=options, summary=summary, load=partial(_load, name))
        for name, stage, options, summary in STEPS
    ]
