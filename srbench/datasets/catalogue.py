"""The built-in data sets, registered as an ordinary plugin."""

from collections.abc import Callable, Mapping
from importlib.metadata import distribution
from pathlib import Path

from srbench.hookspecs import Dataset, hookimpl

SAMPLE_IMAGES = ("camera", "chelsea", "coffee")


def _standard(folder_name: str) -> Callable[[int], Mapping[str, Path]]:
    def locate(scale: int) -> Mapping[str, Path]:
        from srbench.datasets.sources import locate_standard

        return locate_standard(folder_name, scale)

    return locate


def _locate_sample(scale: int) -> Mapping[str, Path]:
    folder = Path(str(distribution("scikit-image").locate_file("skimage/data")))
    return {name: folder / f"{name}.png" for name in SAMPLE_IMAGES}


@hookimpl
def srbench_datasets() -> list[Dataset]:
    return [
        Dataset(
            name="sample",
            summary="3 photos that come with scikit-image; no download",
            locate=_locate_sample,
            terms="CC0. Lav Varshney, Stefan van der Walt, Rachel Michetti",
        ),
        Dataset(
            name="set5",
            summary="The standard 5 test images",
            locate=_standard("Set5"),
            terms="Academic use. Bevilacqua et al., BMVC 2012",
        ),
        Dataset(
            name="set14",
            summary="The standard 14 test images",
            locate=_standard("Set14"),
            terms="Academic use. Zeyde et al., Curves and Surfaces 2010",
        ),
    ]
