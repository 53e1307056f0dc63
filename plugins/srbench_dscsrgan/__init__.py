"""DSCSRGAN: SRGAN with depthwise separable blocks, a frequency loss, and no discriminator batch norm."""

import srbench
from srbench_dscsrgan.options import Options

TABLE_2 = "The paper's Table 2; its protocol is not stated, and is probably RGB with no border"


def load(options: Options, setup: srbench.Setup) -> srbench.Model:
    from srbench_dscsrgan.method import load_model

    return load_model(options, setup)


def trainee(options: Options, setup: srbench.Setup) -> srbench.Trainee:
    from srbench_dscsrgan.method import build_trainee

    return build_trainee(options, setup)


@srbench.hookimpl
def srbench_methods() -> list[srbench.Method]:
    return [
        srbench.Method(
            name="dscsrgan",
            summary="A GAN with depthwise separable blocks and a frequency energy loss",
            paper="Single Image Super-Resolution: Depthwise Separable Convolution "
            "Super-Resolution Generative Adversarial Network",
            published=(
                srbench.Published(dataset="set5", psnr=30.1438, ssim=0.9224, source=TABLE_2),
                srbench.Published(dataset="set14", psnr=27.1176, ssim=0.8217, source=TABLE_2),
            ),
            options=Options,
            load=load,
            trainee=trainee,
            default=True,
        )
    ]
