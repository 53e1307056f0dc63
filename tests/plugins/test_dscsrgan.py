import json
from typing import get_args

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn

import srbench
from helpers import count, photo
from srbench_common import Discriminator, FoldedGenerator, conv, fold_for_inference
from srbench_common.layers import conv_before_shuffle
from srbench_dscsrgan.frequency import frequency_loss, frequency_similarity
from srbench_dscsrgan.generator import Separable, SeparableGenerator
from srbench_dscsrgan.method import SHIPPED
from srbench_dscsrgan.options import Activation, Spectrum

HR = torch.tensor(photo("chelsea", 64, 64)).permute(2, 0, 1)[None] / 255
BLURRED = F.avg_pool2d(HR, 3, 1, 1, count_include_pad=False)


def scrambled(generator):
    """A fresh generator outputs flat grey, which any rewrite would match."""
    torch.manual_seed(0)
    generator.tail.reset_parameters()
    for norm in generator.modules():
        if isinstance(norm, nn.BatchNorm2d):
            for tensor in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
                tensor.data.uniform_(0.2, 0.8)
    return generator.eval()


def test_parameter_counts():
    assert count(SeparableGenerator(4)) == 409_159
    assert count(SeparableGenerator(4, kernel=1)) == 399_367
    assert count(Separable(8, 16, 3)) == 216
    assert count(Discriminator()) == 5_211_713


@pytest.mark.parametrize("batch_norm", [False, True])
def test_the_discriminator_gives_a_logit_for_each_image(batch_norm):
    discriminator = Discriminator(batch_norm=batch_norm)
    assert discriminator(torch.rand(3, 3, 32, 48)).shape == (3,)
    assert any(isinstance(layer, nn.BatchNorm2d) for layer in discriminator) == batch_norm


@pytest.mark.parametrize("factor", [2, 3, 4])
@pytest.mark.parametrize("kernel", [1, 3, 5, 9])
def test_a_conv_moves_exactly_before_a_shuffle(factor, kernel):
    torch.manual_seed(kernel)
    layer, x = conv(4, 3, kernel).double(), torch.randn(2, 4 * factor**2, 5, 7).double()
    torch.testing.assert_close(conv_before_shuffle(x, layer, factor), layer(F.pixel_shuffle(x, factor)))


@pytest.mark.parametrize(
    ("scale", "kernel", "activation"),
    list(zip([2, 3, 4, 8], [3, 1, 3, 1], get_args(Activation), strict=True)),
)
def test_folding_changes_neither_output_nor_gradient(scale, kernel, activation):
    generator = scrambled(SeparableGenerator(scale, kernel, activation))
    lr = torch.rand(2, 3, 7, 9)
    plain = generator(lr)
    assert plain.std() > 0.005
    torch.testing.assert_close(fold_for_inference(generator)(lr), plain, atol=1e-5, rtol=0)
    gradients = [
        torch.autograd.grad(sr.mean(), generator.tail.weight)
        for sr in (plain, FoldedGenerator(generator)(lr))
    ]
    torch.testing.assert_close(*gradients)


def test_frequency_similarity_is_the_cosine_of_each_image_s_energy():
    a, b = (np.abs(np.fft.fft2(image.double().numpy())).ravel() ** 2 for image in (BLURRED, HR))
    similarity = frequency_similarity(torch.cat([BLURRED, HR]), torch.cat([HR, HR]))
    assert similarity.tolist() == pytest.approx([a @ b / np.linalg.norm(a) / np.linalg.norm(b), 1], abs=1e-12)


def test_the_extended_spectra_pull_harder_than_the_paper_s():
    pulls = []
    for spectrum in get_args(Spectrum):
        sr = BLURRED.clone().requires_grad_()
        pulls.append(float(torch.autograd.grad(frequency_loss(sr, HR, spectrum), sr)[0].norm()))
    assert 0 < 10 * pulls[0] < pulls[1] < pulls[2]


@pytest.mark.usefixtures("standard_data")
def test_the_shipped_weights_reach_their_floors():
    summary = srbench.run("dscsrgan", "set5,set14", speed=False).summary
    assert summary["psnr"][0] >= 30.8
    assert summary["psnr"][1] >= 27.7


def test_the_shipped_weights_score_alike_unfolded_and_match_their_card(photos):
    results = srbench.run("dscsrgan,dscsrgan:fold=false", photos, speed=False)
    assert results.summary["psnr"][0] == pytest.approx(results.summary["psnr"][1], abs=1e-4)
    assert results.summary["params"].tolist() == [409_159] * 2
    card = results.manifest["methods"]["dscsrgan:fold=false"]["card"]
    assert card == json.loads((SHIPPED / "x4.json").read_text("utf-8"))
    assert [stage["name"] for stage in card["stages"]] == ["pixel", "adversarial"]
    assert card["stages"][1]["steps"] >= 1000
    assert "rewrite" in results.manifest["methods"]["dscsrgan"]["card"]
