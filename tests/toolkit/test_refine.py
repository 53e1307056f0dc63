import numpy as np
import pytest
import torch
from torch import nn

from srbench.toolkit import enlarge, resize
from srbench.toolkit.refine import Ensemble, Tiled, back_project
from srbench_common import conv


def small_network(scale):
    torch.manual_seed(0)
    return nn.Sequential(conv(3, 8, 5), nn.Tanh(), conv(8, 3 * scale**2), nn.PixelShuffle(scale))


@pytest.mark.parametrize("seed", range(10))
def test_tiled_equals_whole_at_any_size(seed):
    height, width, tile, scale = map(int, np.random.default_rng(seed).integers([1, 1, 1, 2], [50, 50, 20, 5]))
    network = small_network(scale)
    lr = torch.rand(2, 3, height, width)
    torch.testing.assert_close(Tiled(network, scale, tile, 3)(lr), network(lr), atol=1e-5, rtol=0)


def test_an_ensemble_is_the_same_in_any_orientation():
    network = Ensemble(small_network(2))
    lr = torch.rand(1, 3, 7, 10)
    for turn in (lambda x: x.flip(2), lambda x: x.rot90(1, (2, 3))):
        torch.testing.assert_close(network(turn(lr)), turn(network(lr)))


def test_back_projection_equals_the_plain_loop():
    lr, sr = torch.rand(1, 3, 9, 8), torch.rand(1, 3, 27, 24)
    expected = sr
    for _ in range(5):
        expected = expected + enlarge(lr - resize(expected, (9, 8)), 3)
    torch.testing.assert_close(back_project(sr, lr, 5), expected)
