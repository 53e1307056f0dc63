"""`pyiqa:NAME`: any metric of the optional pyiqa package."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache
from importlib.metadata import version

import torch

from srbench.errors import InputError, look_up, one_line
from srbench.hookspecs import Metric
from srbench.images.tensors import to_tensor
from srbench.metrics.protocols import Pair


@cache
def pyiqa_metric(name: str) -> Metric:
    try:
        import pyiqa
        from pyiqa.default_model_configs import DEFAULT_CONFIGS
    except ImportError as error:
        raise InputError(
            f"pyiqa:{name} needs pyiqa, which is for non-commercial use ({one_line(error)}). "
            "Run `pip install pyiqa`."
        ) from error
    config = look_up("pyiqa metric", name, DEFAULT_CONFIGS)
    if name in ("fid", "fid_dinov2", "sfid", "inception_score"):
        raise InputError(f"pyiqa:{name} scores a whole set, and srbench scores each image. Choose another.")

    def load(device: torch.device) -> Callable[[Pair], float]:
        try:
            with redirect_stdout(sys.stderr):  # stdout is for tables
                metric = pyiqa.create_metric(name, device=device)
        except Exception as error:
            raise InputError(f"pyiqa:{name} could not be loaded ({one_line(error)}).") from error

        def score(pair: Pair) -> float:
            sr, hr = (to_tensor(image, device).contiguous() for image in pair.inside_border())
            return float(metric(sr, hr) if config["metric_mode"] == "FR" else metric(sr))

        return score

    return Metric(
        name=f"pyiqa:{name}",
        summary=f"pyiqa's {name}",
        load=load,
        reusable=False,
        higher_is_better=not config.get("lower_better", False),
        implementation=f"pyiqa {version('pyiqa')}, its defaults, inside the protocol's border",
    )
