"""SRGAN's discriminator, with global average pooling in place of its first dense layer."""

from itertools import pairwise

from torch import nn

WIDTHS = (64, 64, 128, 128, 256, 256, 512, 512)
LEAKY_SLOPE = 0.2


class Discriminator(nn.Sequential):
    """Maps (N, 3, H, W) images to (N,) logits."""

    def __init__(self, *, batch_norm: bool = False) -> None:
        layers: list[nn.Module] = []
        for index, (inputs, outputs) in enumerate(pairwise((3, *WIDTHS))):
            stride = 2 if index % 2 else 1
            layers.append(nn.Conv2d(inputs, outputs, 3, stride=stride, padding=1))
            if batch_norm and index > 0:
                layers.append(nn.BatchNorm2d(outputs))
            layers.append(nn.LeakyReLU(LEAKY_SLOPE, inplace=True))
        super().__init__(
            *layers,
            nn.AdaptiveAvgPool2d(1),
            nn.Conv2d(WIDTHS[-1], 1024, 1),
            nn.LeakyReLU(LEAKY_SLOPE, inplace=True),
            nn.Conv2d(1024, 1, 1),
            nn.Flatten(0),
        )
        # Without batch norm, torch's default initialisation lets the signal vanish over ten layers.
        for layer in self:
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight, LEAKY_SLOPE)
