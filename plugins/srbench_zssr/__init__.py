"""ZSSR: a small network fitted to each input image."""

import srbench
from srbench_zssr.options import Options


def load(options: Options, setup: srbench.Setup) -> srbench.Model:
    from srbench_zssr.method import load_model

    return load_model(options, setup)


@srbench.hookimpl
def srbench_methods() -> list[srbench.Method]:
    return [
        srbench.Method(
            name="zssr",
            summary="Zero-shot: a small network fitted to each image",
            paper='"Zero-Shot" Super-Resolution using Deep Internal Learning',
            published=tuple(
                srbench.Published(dataset=dataset, psnr=psnr, source="The paper, as others collected it")
                for dataset, psnr in (("set5", 31.13), ("set14", 28.01))
            ),
            options=Options,
            load=load,
        )
    ]
