"""`pyiqa:NAME`: any metric of the optional pyiqa package. Listing it imports neither pyiqa nor torch."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from srbench.errors import InputError, look_up, one_line
from srbench.hookspecs import Metric, Pair, Scorer

if TYPE_CHECKING:
    import torch

WHOLE_SET_METRICS = ("fid", "fid_dinov2", "sfid", "inception_score")


@dataclass(frozen=True)
class PyiqaOptions:
    name: str | None = None


def _pyiqa_config(name: str | None) -> Mapping[str, Any]:
    if name is None:
        raise InputError("pyiqa needs the name of one of its metrics, as in pyiqa:pi.")
    try:
        import pyiqa.default_model_configs
    except ImportError as error:
        raise InputError(
            f"pyiqa:{name} needs pyiqa, which is for non-commercial use ({one_line(error)}). "
            "Run `pip install pyiqa`."
        ) from error
    if name in WHOLE_SET_METRICS:
        raise InputError(
            f"pyiqa:{name} scores a whole data set, but srbench scores each image. Choose another metric."
        )
    return look_up("pyiqa metric", name, pyiqa.default_model_configs.DEFAULT_CONFIGS)


def _details(options: PyiqaOptions) -> dict[str, Any]:
    return {
        "higher_is_better": not _pyiqa_config(options.name).get("lower_better", False),
        "implementation": f"pyiqa {version('pyiqa')}, its defaults, inside the protocol's border",
    }


def _load(options: PyiqaOptions, device: torch.device) -> Scorer:
    import pyiqa

    from srbench.images.tensors import to_tensor

    needs_reference = _pyiqa_config(options.name)["metric_mode"] == "FR"
    try:
        with redirect_stdout(sys.stderr):  # keeps pyiqa's messages out of the tables on stdout
            metric = pyiqa.create_metric(options.name, device=device)
    except Exception as error:
        raise InputError(f"pyiqa:{options.name} could not be loaded ({one_line(error)}).") from error

    def score(pair: Pair) -> float:
        sr, hr = (to_tensor(image, device).contiguous() for image in pair.inside_border())
        return float(metric(sr, hr) if needs_reference else metric(sr))

    return score


PYIQA = Metric(
    name="pyiqa",
    summary="Any metric of the optional pyiqa package, as pyiqa:NAME. pyiqa says which way is better",
    load=_load,
    options=PyiqaOptions,
    bare_option="name",
    details=_details,
    higher_is_better=True,
    implementation="pyiqa",
    reusable=False,  # pyiqa downloads its own models, which may change
)
