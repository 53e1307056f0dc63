"""The supervised baselines: SRCNN, FSRCNN, ESPCN, SRResNet, SRGAN, WSRGAN and EDSR."""

from functools import partial
from typing import Any

import srbench
from srbench_baselines.options import EdsrOptions, FsrcnnOptions, Options, ResNetOptions

SRGAN_PAPER = "Photo-Realistic Single Image Super-Resolution Using a Generative Adversarial Network"
AUTHORS_WEIGHTS = "The authors' weights, as others collected the scores"
AUTHORS_DEEPER_WEIGHTS = "The authors' weights, with 16 blocks, as others collected the scores"


def load(name: str, options: Options, setup: srbench.Setup) -> srbench.Model:
    from srbench_baselines.method import load_model

    return load_model(name, options, setup)


def trainee(name: str, options: Options, setup: srbench.Setup) -> srbench.Trainee:
    from srbench_baselines.method import build_trainee

    return build_trainee(name, options, setup)


def _published(set5: float, set14: float, source: str = AUTHORS_WEIGHTS) -> tuple[srbench.Published, ...]:
    return (
        srbench.Published(dataset="set5", psnr=set5, source=source),
        srbench.Published(dataset="set14", psnr=set14, source=source),
    )


def _baseline(name: str, **description: Any) -> srbench.Method:
    return srbench.Method(name=name, load=partial(load, name), trainee=partial(trainee, name), **description)


@srbench.hookimpl
def srbench_methods() -> list[srbench.Method]:
    return [
        _baseline(
            "srcnn",
            summary="Three convolutions on the luma of the bicubic upscale",
            paper="Image Super-Resolution Using Deep Convolutional Networks",
            options=Options,
            published=_published(30.48, 27.50),
            default=True,
        ),
        _baseline(
            "fsrcnn",
            summary="A narrow network on luma that ends in a transposed convolution",
            paper="Accelerating the Super-Resolution Convolutional Neural Network",
            options=FsrcnnOptions,
            published=_published(30.70, 27.59),
            default=True,
        ),
        _baseline(
            "espcn",
            summary="Three convolutions on luma, then a pixel shuffle",
            paper="Real-Time Single Image and Video Super-Resolution Using an Efficient Sub-Pixel "
            "Convolutional Neural Network",
            options=Options,
            published=_published(30.90, 27.73),
            default=True,
        ),
        _baseline(
            "srresnet",
            summary="The generator of srgan, trained with the pixel loss only",
            paper=SRGAN_PAPER,
            options=ResNetOptions,
            published=_published(32.05, 28.49, AUTHORS_DEEPER_WEIGHTS),
        ),
        _baseline(
            "srgan",
            summary="srresnet after adversarial training",
            paper=SRGAN_PAPER,
            options=ResNetOptions,
            published=_published(29.40, 26.02, AUTHORS_DEEPER_WEIGHTS),
        ),
        _baseline(
            "wsrgan",
            summary="srresnet after Wasserstein GAN training with a gradient penalty",
            paper="Improved Training of Wasserstein GANs",
            options=ResNetOptions,
        ),
        _baseline(
            "edsr",
            summary="Residual blocks with no batch norm, at the paper's baseline size",
            paper="Enhanced Deep Residual Networks for Single Image Super-Resolution",
            options=EdsrOptions,
            published=_published(32.09, 28.58),
        ),
    ]
