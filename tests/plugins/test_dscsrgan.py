import json
from typing import get_args

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn

import srbench
from helpers import count, photo
from srbench_common import Discriminator, FoldedGenerator, fold_for_inference
from srbench_dscsrgan.frequency import frequency_loss, frequency_similarity
from srbench_dscsrgan.generator import Separable, SeparableGenerator
from srbench_dscsrgan.method import SHIPPED
from srbench_dscsrgan.options import Activation, Spectrum

HR = torch.tensor(photo("chelsea", 64, 64)).permute(2, 0, 1)[None] / 255
BLURRED = F.avg_pool2d(HR, 3, 1, 1, count_include_pad=False)


def scrambled(generator):
    """Randomises what starts at zero. A new generator outputs flat grey, which any rewrite matches."""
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


def test_the_extended_spectra_give_larger_gradients_than_the_paper_s():
    gradient_norms = []
    for spectrum in get_args(Spectrum):
        sr = BLURRED.clone().requires_grad_()
        gradient_norms.append(float(torch.autograd.grad(frequency_loss(sr, HR, spectrum), sr)[0].norm()))
    assert 0 < 10 * gradient_norms[0] < gradient_norms[1] < gradient_norms[2]


@pytest.mark.slow
@pytest.mark.usefixtures("standard_data")
def test_the_shipped_weights_reach_their_minimum_psnr():
    summary = srbench.run("dscsrgan", "set5,set14", speed=False).summary
    assert summary["psnr"][0] >= 30.8
    assert summary["psnr"][1] >= 27.7


@pytest.mark.slow
def test_the_shipped_weights_score_alike_unfolded_and_match_their_card(photos):
    results = srbench.run("dscsrgan,dscsrgan:fold=false", photos, speed=False)
    assert results.summary["psnr"][0] == pytest.approx(results.summary["psnr"][1], abs=1e-4)
    assert results.summary["params"].tolist() == [409_159] * 2
    card = results.manifest["methods"]["dscsrgan:fold=false"]["card"]
    assert card == json.loads((SHIPPED / "x4.json").read_text("utf-8"))
    assert [stage["name"] for stage in card["stages"]] == ["pixel", "adversarial"]
    assert card["stages"][1]["steps"] >= 1000
    assert "rewrite" in results.manifest["methods"]["dscsrgan"]["card"]
