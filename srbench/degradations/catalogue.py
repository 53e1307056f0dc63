"""The built-in degradations, registered as an ordinary plugin."""

from functools import partial
from typing import Any, Literal

from srbench.degradations.options import BlurOptions, JpegOptions, KernelOptions, NoiseOptions
from srbench.hookspecs import Degradation, DegradeStep, NoOptions, hookimpl

# Each step's name, stage, options and summary.
STEPS: list[tuple[str, Literal["hr", "shrink", "lr"], type, str]] = [
    ("bicubic", "shrink", NoOptions, "MATLAB's cubic downscale, which the standard test sets use"),
    ("nearest", "shrink", NoOptions, "Keeps one pixel of each block, as MATLAB's nearest does"),
    ("kernel", "shrink", KernelOptions, "Downscales with a kernel from a .npy, .mat or text file"),
    ("blur", "hr", BlurOptions, "Gaussian blur; anisotropic with across= and angle="),
    ("noise", "lr", NoiseOptions, "Gaussian noise in each channel, with sigma on the 0..255 scale"),
    ("jpeg", "lr", JpegOptions, "JPEG compression, with 4:2:0 chroma"),
]


def _load(name: str, options: Any, scale: int) -> DegradeStep:
    from srbench.degradations.steps import LOADERS  # imports numpy and torch, which listing must not

    return LOADERS[name](options, scale)


@hookimpl
def srbench_degradations() -> list[Degradation]:
    return [
        Degradation(name=name, stage=stage, options=options, summary=summary, load=partial(_load, name))
        for name, stage, options, summary in STEPS
    ]
