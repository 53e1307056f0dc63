"""The perceptual and multi-gram losses of Eq. 3, 4 and 6, on one pass through VGG."""

from collections.abc import Collection, Iterator

import torch
import torch.nn.functional as F
from torch import Tensor

from srbench.toolkit import Vgg
from srbench_common import Losses
from srbench_umgsr.recipes import Recipe

Features = dict[str, Tensor]

# The paper's weights assume Caffe's VGG, whose activations are this many times torchvision's.
CAFFE_GAIN = 57.6
GRAM_TAPS = ("pool1", "relu3_2")
PYRAMID_LEVELS = 5
# relu3_2 lies behind two poolings.
SMALLEST_IMAGE = 4


def vgg_losses(sr: Tensor, hr: Tensor, vgg: Vgg, recipe: Recipe) -> Losses:
    """Whichever of the two terms the recipe has, weighted."""
    if recipe.vgg_input:
        sr, hr = (F.interpolate(x, recipe.vgg_input, mode="bicubic", antialias=True) for x in (sr, hr))
    mix = recipe.perceptual_mix if recipe.perceptual_weight else {}
    taps = [*mix, *(GRAM_TAPS if recipe.gram_weight else ())]
    ours, theirs = _features(sr, vgg, taps), _features(hr, vgg, taps)
    losses = {}
    if mix:
        distances = [share * F.mse_loss(ours[tap], theirs[tap]) for tap, share in mix.items()]
        losses["perceptual"] = recipe.perceptual_weight * torch.stack(distances).sum()
    if recipe.gram_weight:
        levels = zip(_pyramid(sr, ours, vgg, recipe), _pyramid(hr, theirs, vgg, recipe), strict=True)
        distances = [F.mse_loss(gram(a[tap]), gram(b[tap])) for a, b in levels for tap in GRAM_TAPS]
        # Layers are summed and levels averaged.
        losses["gram"] = recipe.gram_weight * len(GRAM_TAPS) * torch.stack(distances).mean()
    return losses


def gram(features: Tensor) -> Tensor:
    """F F^T / (C H W), for each image of a batch."""
    rows = features.flatten(2)
    # The loss is the difference of two nearly equal matrices, which bf16 would round away.
    with torch.autocast(features.device.type, enabled=False):
        return rows @ rows.mT / rows[0].numel()


def _features(images: Tensor, vgg: Vgg, taps: Collection[str]) -> Features:
    return {tap: CAFFE_GAIN * features.float() for tap, features in vgg.walk(images, taps)}


def _pyramid(images: Tensor, features: Features, vgg: Vgg, recipe: Recipe) -> Iterator[Features]:
    """The gram layers' features at each level, each half the size of the one before."""
    yield features
    for _ in range(PYRAMID_LEVELS - 1):
        if recipe.pyramid == "features":
            features = {tap: F.avg_pool2d(features[tap], 2, ceil_mode=True) for tap in GRAM_TAPS}
        elif images.shape[-1] >= 2 * SMALLEST_IMAGE:
            images = _gaussian_halve(images)
            features = _features(images, vgg, GRAM_TAPS)
        else:
            return
        yield features


def _gaussian_halve(images: Tensor) -> Tensor:
    # Four box filters of two pixels make the pyramid's usual [1, 4, 6, 4, 1] / 16.
    images = F.pad(images, (2, 2, 2, 2), mode="reflect")
    for stride in (1, 1, 1, 2):
        images = F.avg_pool2d(images, 2, stride)
    return images
