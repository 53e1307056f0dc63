"""The supervised methods that the papers compare with."""

from functools import partial

import srbench
from srbench_baselines.options import EdsrOptions, FsrcnnOptions, Options, ResNetOptions

SRGAN_PAPER = "Photo-Realistic Single Image Super-Resolution Using a Generative Adversarial Network"


def load(name: str, options: Options, setup: srbench.Setup) -> srbench.Model:
    from srbench_baselines.method import load_model

    return load_model(name, options, setup)


def trainee(name: str, options: Options, setup: srbench.Setup) -> srbench.Trainee:
    from srbench_baselines.method import build_trainee

    return build_trainee(name, options, setup)


def _baseline(
    name: str,
    summary: str,
    paper: str,
    options: type[Options],
    published: tuple[float, ...] = (),
    source: str = "The authors' weights, as others collected the scores",
) -> srbench.Method:
    return srbench.Method(
        name=name,
        summary=summary,
        paper=paper,
        published=tuple(
            srbench.Published(dataset=dataset, psnr=psnr, source=source)
            for dataset, psnr in zip(("set5", "set14"), published, strict=False)
        ),
        options=options,
        load=partial(load, name),
        trainee=partial(trainee, name),
        default=name in ("srcnn", "fsrcnn", "espcn"),
    )


@srbench.hookimpl
def srbench_methods() -> list[srbench.Method]:
    deeper = "The authors' weights, with 16 blocks, as others collected the scores"
    return [
        _baseline(
            "srcnn",
            "Three convs on the bicubic upscale's luma",
            "Image Super-Resolution Using Deep Convolutional Networks",
            Options,
            (30.48, 27.50),
        ),
        _baseline(
            "fsrcnn",
            "A narrow network on luma, ending in a transposed conv",
            "Accelerating the Super-Resolution Convolutional Neural Network",
            FsrcnnOptions,
            (30.70, 27.59),
        ),
        _baseline(
            "espcn",
            "Three convs on luma and a pixel shuffle",
            "Real-Time Single Image and Video Super-Resolution Using an Efficient Sub-Pixel "
            "Convolutional Neural Network",
            Options,
            (30.90, 27.73),
        ),
        _baseline(
            "srresnet",
            "The generator of srgan, with the pixel loss only",
            SRGAN_PAPER,
            ResNetOptions,
            (32.05, 28.49),
            deeper,
        ),
        _baseline(
            "srgan", "srresnet after an adversarial stage", SRGAN_PAPER, ResNetOptions, (29.40, 26.02), deeper
        ),
        _baseline(
            "wsrgan",
            "srresnet after a Wasserstein stage with a gradient penalty",
            "Improved Training of Wasserstein GANs",
            ResNetOptions,
        ),
        _baseline(
            "edsr",
            "Residual blocks with no batch norm; the baseline size",
            "Enhanced Deep Residual Networks for Single Image Super-Resolution",
            EdsrOptions,
            (32.09, 28.58),
        ),
    ]
