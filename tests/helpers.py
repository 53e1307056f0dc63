import numpy as np
import skimage.data
import torch
from PIL import Image
from torch import nn

import srbench

CPU = torch.device("cpu")


def photo(name, height, width, top=100, left=150):
    return np.ascontiguousarray(getattr(skimage.data, name)()[top : top + height, left : left + width])


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path, **options)
    return path


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, lr):
        return self.function(lr)


def repeat_pixels(lr):
    return lr.repeat_interleave(4, 2).repeat_interleave(4, 3)


def method(name, function=repeat_pixels, **model):
    """A method made of a function of LR."""
    return srbench.Method(
        name=name,
        summary="A test's method",
        load=lambda options, setup: srbench.Model(network=Function(function), origin="a test", **model),
    )


def count(network):
    return sum(parameter.numel() for parameter in network.parameters())


def assert_refused(result, *words):
    """Bad input: exit 2, one line on stderr that has these words, and nothing on stdout."""
    assert result.exit_code == 2, result.output
    assert result.stdout == ""
    assert len(result.stderr.splitlines()) == 1, result.stderr
    for word in words:
        assert str(word) in result.stderr
