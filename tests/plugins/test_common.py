"""Tests of srbench_common, the code that the built-in methods share."""

import pytest
import torch
import torch.nn.functional as F
from torch import nn

import srbench
from helpers import CPU, assert_refused
from srbench.registry import installed
from srbench.specs import parse_spec
from srbench_common import Discriminator, conv, icnr_
from srbench_common.layers import conv_before_shuffle


def test_icnr_starts_as_nearest_neighbour():
    layer = conv(2, 18)
    icnr_(layer, 3)
    large = nn.functional.pixel_shuffle(layer(torch.rand(1, 2, 4, 4)), 3)
    torch.testing.assert_close(large, nn.functional.interpolate(large[..., ::3, ::3], scale_factor=3))


@pytest.mark.parametrize("factor", [2, 3, 4])
@pytest.mark.parametrize("kernel", [1, 3, 5, 9])
def test_a_conv_moves_exactly_before_a_shuffle(factor, kernel):
    torch.manual_seed(kernel)
    layer, x = conv(4, 3, kernel).double(), torch.randn(2, 4 * factor**2, 5, 7).double()
    torch.testing.assert_close(conv_before_shuffle(x, layer, factor), layer(F.pixel_shuffle(x, factor)))


@pytest.mark.parametrize("batch_norm", [False, True])
def test_the_discriminator_gives_a_logit_for_each_image(batch_norm):
    discriminator = Discriminator(batch_norm=batch_norm)
    assert discriminator(torch.rand(3, 3, 32, 48)).shape == (3,)
    assert any(isinstance(layer, nn.BatchNorm2d) for layer in discriminator) == batch_norm


@pytest.mark.parametrize("spec", ["bicubic", "ibp", "espcn", "dscsrgan", "zssr", "umgsr:loss=mse"])
def test_built_in_methods_are_self_contained(spec):
    parsed = parse_spec(spec, installed().methods)
    assert parsed.method.load(parsed.options, srbench.Setup(4, CPU)).self_contained


@pytest.mark.parametrize("method", ["srgan", "dscsrgan"])
def test_training_refuses_the_weights_option(cli, method):
    assert_refused(
        cli("train", f"{method}:weights=w.safetensors", "--data", "data", "--out", "out"), "--init"
    )
