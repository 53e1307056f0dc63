"""An srbench plugin with a method, a data set and a metric."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import srbench


@dataclass(frozen=True)
class Options:
    amount: float = 0.3


def load_sharpen(options: Options, setup: srbench.Setup) -> srbench.Model:
    from torch import Tensor, nn  # here, so that `srbench list` stays quick

    from srbench.toolkit import enlarge

    class Sharpen(nn.Module):
        def forward(self, lr: Tensor) -> Tensor:
            return enlarge(lr, setup.scale, "bilinear").lerp(enlarge(lr, setup.scale), 1 + options.amount)

    return srbench.Model(network=Sharpen(), origin="no training")


def locate_textures(scale: int) -> dict[str, Path]:
    return {name: Path(str(files("skimage") / "data" / f"{name}.png")) for name in ("brick", "grass")}


def mean_error(pair: srbench.Pair) -> float:
    sr, hr = pair.inside_border()
    return float(abs(sr.astype(int) - hr).mean())


@srbench.hookimpl
def srbench_methods() -> list[srbench.Method]:
    return [srbench.Method(name="sharpen", summary="Sharpened bicubic", options=Options, load=load_sharpen)]


@srbench.hookimpl
def srbench_datasets() -> list[srbench.Dataset]:
    return [srbench.Dataset(name="textures", summary="Two CC0 textures", locate=locate_textures)]


@srbench.hookimpl
def srbench_metrics() -> list[srbench.Metric]:
    mae = srbench.Metric(
        name="mae",
        summary="Mean absolute error",
        load=lambda device: mean_error,
        higher_is_better=False,
        implementation="RGB, inside the protocol's border",
    )
    return [mae]
