"""The methods that need no training: MATLAB's interpolations, and iterative back-projection."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import srbench

if TYPE_CHECKING:
    from srbench.toolkit import Kernel

SUMMARIES: dict[Kernel, str] = {
    "bicubic": "MATLAB's cubic interpolation",
    "bilinear": "Linear interpolation",
    "lanczos": "Lanczos interpolation with three lobes",
    "nearest": "Nearest neighbour: each pixel is repeated",
}
PUBLISHED_BICUBIC = tuple(
    srbench.Published(dataset=dataset, psnr=psnr, source="The literature, on rounded luma")
    for dataset, psnr in (("set5", 28.42), ("set14", 26.00))
)


@dataclass(frozen=True)
class BackProjectionOptions:
    iterations: int = 10

    def __post_init__(self) -> None:
        if self.iterations < 0:
            raise ValueError("iterations cannot be negative.")


def load_interpolation(kernel: Kernel, options: srbench.NoOptions, setup: srbench.Setup) -> srbench.Model:
    from srbench_bicubic.networks import Interpolation

    network = Interpolation(setup.scale, kernel)
    return srbench.Model(network=network, origin="no training", self_contained=True)


def load_back_projection(options: BackProjectionOptions, setup: srbench.Setup) -> srbench.Model:
    from srbench.toolkit import BackProjected
    from srbench_bicubic.networks import Interpolation

    network = BackProjected(Interpolation(setup.scale, "bicubic"), options.iterations)
    return srbench.Model(network=network, origin="no training", self_contained=True)


@srbench.hookimpl
def srbench_methods() -> list[srbench.Method]:
    interpolations = [
        srbench.Method(
            name=kernel,
            summary=summary,
            load=partial(load_interpolation, kernel),
            published=PUBLISHED_BICUBIC if kernel == "bicubic" else (),
            default=kernel == "bicubic",
        )
        for kernel, summary in SUMMARIES.items()
    ]
    back_projection = srbench.Method(
        name="ibp",
        summary="Bicubic, then iterative back-projection",
        options=BackProjectionOptions,
        load=load_back_projection,
        default=True,
    )
    return [*interpolations, back_projection]
