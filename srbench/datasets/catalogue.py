"""The built-in data sets, registered as an ordinary plugin."""

from collections.abc import Mapping
from functools import partial
from importlib.metadata import distribution
from pathlib import Path

from srbench.hookspecs import Dataset, hookimpl

SAMPLE_IMAGES = ("camera", "chelsea", "coffee")
DIV2K_TERMS = "Academic research. Agustsson and Timofte, CVPRW 2017"
PIRM_TERMS = "CC BY-NC-SA 4.0. Blau et al., arXiv:1809.07517"
# Each data set's name, summary and terms of use.
STANDARD = [
    ("Set5", "The standard 5 test images", "Academic use. Bevilacqua et al., BMVC 2012"),
    ("Set14", "The standard 14 test images", "Academic use. Zeyde et al., Curves and Surfaces 2010"),
    ("BSD100", "100 natural scenes", "Non-commercial research and education. Martin et al., ICCV 2001"),
    ("Urban100", "100 buildings", "CC BY 4.0. Huang et al., CVPR 2015"),
]
NUMBERED = [
    ("div2k", "DIV2K's 100 validation images, at 2K; 449 MB", DIV2K_TERMS),
    ("div2k-train", "DIV2K's 800 training images; 3.5 GB", DIV2K_TERMS),
    ("pirm", "PIRM 2018's 100 validation images", PIRM_TERMS),
    ("pirm-test", "PIRM 2018's 100 test images", PIRM_TERMS),
]


def _locate(name: str, scale: int) -> Mapping[str, Path]:
    from srbench.datasets import sources  # imports numpy, which listing must not

    if name in sources.NUMBERED:
        return sources.locate_numbered(name, scale)
    return sources.locate_standard(name, scale)


def _locate_sample(scale: int) -> Mapping[str, Path]:
    folder = Path(str(distribution("scikit-image").locate_file("skimage/data")))
    return {name: folder / f"{name}.png" for name in SAMPLE_IMAGES}


@hookimpl
def srbench_datasets() -> list[Dataset]:
    sample = Dataset(
        name="sample",
        summary="3 photos that come with scikit-image; no download",
        locate=_locate_sample,
        terms="CC0. Lav Varshney, Stefan van der Walt, Rachel Michetti",
    )
    return [sample] + [
        Dataset(name=name.lower(), summary=summary, locate=partial(_locate, name), terms=terms)
        for name, summary, terms in STANDARD + NUMBERED
    ]
