"""SRGAN's discriminator, with a global mean in place of its first dense layer."""

from torch import nn

WIDTHS = (64, 64, 128, 128, 256, 256, 512, 512)
SLOPE = 0.2


class Discriminator(nn.Sequential):
    """Maps (N, 3, H, W) images to (N,) logits."""

    def __init__(self, *, batch_norm: bool = False) -> None:
        layers: list[nn.Module] = []
        for index, (inputs, outputs) in enumerate(zip((3, *WIDTHS), WIDTHS, strict=False)):
            layers.append(nn.Conv2d(inputs, outputs, 3, stride=1 + index % 2, padding=1))
            if batch_norm and index > 0:
                layers.append(nn.BatchNorm2d(outputs))
            layers.append(nn.LeakyReLU(SLOPE, inplace=True))
        super().__init__(
            *layers,
            nn.AdaptiveAvgPool2d(1),
            nn.Conv2d(WIDTHS[-1], 1024, 1),
            nn.LeakyReLU(SLOPE, inplace=True),
            nn.Conv2d(1024, 1, 1),
            nn.Flatten(0),
        )
        # Without BN, torch's default scale would shrink the signal to nothing over ten layers.
        for layer in self:
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight, SLOPE)
