"""UMGSR: a network fitted to each input image, with pixel, perceptual and multi-gram losses."""

import srbench
from srbench_umgsr.options import Options


def load(options: Options, setup: srbench.Setup) -> srbench.Model:
    from srbench_umgsr.method import load_model

    return load_model(options, setup)


@srbench.hookimpl
def srbench_methods() -> list[srbench.Method]:
    return [
        srbench.Method(
            name="umgsr",
            summary="Zero-shot: a network fitted to each image, with a multi-gram loss",
            paper="Unsupervised Single-Image Super-Resolution with Multi-Gram Loss",
            scales=(2, 3, 4),
            options=Options,
            load=load,
            default=True,
        )
    ]
