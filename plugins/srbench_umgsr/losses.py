"""The perceptual and multi-gram losses (Eq. 3, 4 and 6 of the paper). They share one pass through VGG."""

from collections.abc import Collection, Iterator

import torch
import torch.nn.functional as F
from torch import Tensor

from srbench.toolkit import Vgg
from srbench_common import Losses
from srbench_umgsr.recipes import Recipe

Features = dict[str, Tensor]

# The paper's loss weights assume Caffe's VGG, whose activations are this many times torchvision's.
CAFFE_GAIN = 57.6
GRAM_LAYERS = ("pool1", "relu3_2")
PYRAMID_LEVELS = 5
# Two poolings come before relu3_2, so a smaller image would have no features there.
SMALLEST_IMAGE = 4


def vgg_losses(sr: Tensor, hr: Tensor, vgg: Vgg, recipe: Recipe) -> Losses:
    """The weighted perceptual and multi-gram terms. A term whose weight is 0 is left out."""
    if recipe.vgg_input:
        sr = F.interpolate(sr, recipe.vgg_input, mode="bicubic", antialias=True)
        hr = F.interpolate(hr, recipe.vgg_input, mode="bicubic", antialias=True)
    layers: list[str] = []
    if recipe.perceptual_weight:
        layers += recipe.perceptual_mix
    if recipe.gram_weight:
        layers += GRAM_LAYERS
    sr_features = _features(sr, vgg, layers)
    hr_features = _features(hr, vgg, layers)

    losses = {}
    if recipe.perceptual_weight:
        distances = [
            share * F.mse_loss(sr_features[layer], hr_features[layer])
            for layer, share in recipe.perceptual_mix.items()
        ]
        losses["perceptual"] = recipe.perceptual_weight * torch.stack(distances).sum()
    if recipe.gram_weight:
        sr_pyramid = _pyramid(sr, sr_features, vgg, recipe)
        hr_pyramid = _pyramid(hr, hr_features, vgg, recipe)
        distances = []
        for sr_level, hr_level in zip(sr_pyramid, hr_pyramid, strict=True):
            distances += [F.mse_loss(gram(sr_level[layer]), gram(hr_level[layer])) for layer in GRAM_LAYERS]
        # This is the sum over the layers and the mean over the levels.
        losses["gram"] = recipe.gram_weight * len(GRAM_LAYERS) * torch.stack(distances).mean()
    return losses


def gram(features: Tensor) -> Tensor:
    """The Gram matrix F F^T / (C H W), for each image of a batch."""
    rows = features.flatten(2)
    # The loss is the difference of two nearly equal matrices, which bf16 would round away.
    with torch.autocast(features.device.type, enabled=False):
        return rows @ rows.mT / rows[0].numel()


def _features(images: Tensor, vgg: Vgg, layers: Collection[str]) -> Features:
    return {layer: CAFFE_GAIN * features.float() for layer, features in vgg.walk(images, layers)}


def _pyramid(images: Tensor, features: Features, vgg: Vgg, recipe: Recipe) -> Iterator[Features]:
    """Yields the features for the Gram matrices at each level. A level is half the size of the last."""
    yield features
    for _ in range(PYRAMID_LEVELS - 1):
        if recipe.pyramid == "features":
            features = {layer: F.avg_pool2d(features[layer], 2, ceil_mode=True) for layer in GRAM_LAYERS}
        elif images.shape[-1] >= 2 * SMALLEST_IMAGE:
            images = _gaussian_halve(images)
            features = _features(images, vgg, GRAM_LAYERS)
        else:
            return
        yield features


def _gaussian_halve(images: Tensor) -> Tensor:
    # Four box filters of two pixels give a Gaussian pyramid's usual filter, [1, 4, 6, 4, 1] / 16.
    images = F.pad(images, (2, 2, 2, 2), mode="reflect")
    for stride in (1, 1, 1, 2):
        images = F.avg_pool2d(images, 2, stride)
    return images
