from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from torch import nn

import srbench
from helpers import CPU, assert_refused, count, photo, save
from srbench.images.tensors import to_tensor
from srbench.toolkit import Vgg, downscale, load_vgg, quantize, resize
from srbench_common import InputCrops, make_pair
from srbench_umgsr.fit import Fitter, rate_at
from srbench_umgsr.losses import CAFFE_GAIN, gram, vgg_losses
from srbench_umgsr.network import Network
from srbench_umgsr.options import Options
from srbench_umgsr.recipes import PAPER, QUICK, resolve

IMAGE = to_tensor(photo("astronaut", 128, 128, top=60), CPU)


@pytest.fixture(scope="module")
def vgg16():
    return load_vgg(16, CPU)


def fit(photos, spec, **options):
    return srbench.run(spec, photos, limit=1, speed=False, device="cpu", **options)


def test_parameter_counts():
    assert count(Network(4)) == count(Network(4, bicubic_skip=True)) == 1_500_931
    assert count(Network(4, two_step=False)) == 1_537_859


@pytest.mark.slow
@pytest.mark.parametrize("scale", [2, 3, 4])
@pytest.mark.parametrize("arch", ["two-step", "ressr"])
def test_each_scale_and_architecture_fits_the_smallest_image(tmp_path, scale, arch):
    save(tmp_path / "small/a.png", photo("chelsea", 18 * scale, 21 * scale))
    assert fit("small", f"umgsr:arch={arch}:steps=2:pyramid=image", scale=scale).summary["psnr"][0] > 20


@pytest.mark.slow
def test_a_smaller_image_is_refused_before_the_run(tmp_path, cli):
    save(tmp_path / "small/a.png", photo("chelsea", 68, 200))
    assert_refused(
        cli("run", "--methods", "umgsr", "--datasets", "small"), "a.png is too small for umgsr", "72 px"
    )


@pytest.mark.slow
@pytest.mark.parametrize("recipe", [QUICK, replace(PAPER, vgg=16, batch=1)], ids=["quick", "paper"])
def test_each_loss_term_s_gradient_matters(vgg16, recipe):
    torch.manual_seed(0)
    crops = InputCrops([IMAGE], 4, recipe)
    ratios = []
    for _ in range(3):
        lr, hr = make_pair(crops.draw(), 4)
        sr = resize(lr, hr.shape[2:]).requires_grad_()
        losses = Fitter(4, True, recipe, vgg16).losses(sr, hr, vgg16)
        norms = {
            name: torch.autograd.grad(loss, sr, retain_graph=True)[0].norm() for name, loss in losses.items()
        }
        ratios.append([norms[name] / norms["mse"] for name in ("perceptual", "gram")])
    per_step = np.median(ratios, axis=0) / recipe.vgg_every
    assert ((per_step > 0.05) & (per_step < 20)).all(), per_step


@pytest.mark.slow
def test_each_ablation_uses_just_its_terms_and_changes_the_result(photos):
    terms = {
        "total": {"mse", "perceptual", "gram"},
        "mse": {"mse"},
        "perceptual": {"perceptual"},
        "gram": {"gram"},
        "mse+perceptual": {"mse", "perceptual"},
    }
    results = fit(photos, [f"umgsr:steps=5:loss={loss}:label={loss}" for loss in terms])
    assert results.curves.groupby("method")["loss"].agg(set).to_dict() == terms
    assert results.summary["psnr"].is_unique
    assert set(results.summary["origin"][1:]) == {"quick recipe, changed"}


@pytest.mark.slow
def test_the_same_seed_gives_the_same_result_and_another_does_not(photos):
    first, second = (fit(photos, "umgsr:steps=6", seeds=2) for _ in range(2))
    assert first.images.equals(second.images)
    assert first.curves.equals(second.curves)
    assert first.images["psnr"].is_unique


@pytest.mark.slow
def test_the_fit_s_precision_is_recorded_and_never_mixed_up_in_the_cache(photos, monkeypatch, cli):
    psnr = []
    for precision in ("fp32", "bf16"):
        monkeypatch.setenv("SRBENCH_FIT_PRECISION", precision)
        results = fit(photos, "umgsr:steps=3:loss=mse:label=ours")
        assert results.manifest["methods"]["ours"]["card"]["fit_precision"] == precision
        psnr.append(results.summary["psnr"][0])
    assert 0 < abs(psnr[0] - psnr[1]) < 0.05
    monkeypatch.setenv("SRBENCH_FIT_PRECISION", "fp16")
    assert_refused(cli("run", "--methods", "umgsr:loss=mse"), "SRBENCH_FIT_PRECISION", "fp16")


def test_each_recipe_has_its_own_layers_unless_they_are_given():
    options = Options(), Options(recipe="paper"), Options(layers="last")
    assert [list(resolve(each).perceptual_mix) for each in options] == [
        ["relu2_2", "relu4_3"],
        ["relu5_4"],
        ["relu5_3"],
    ]


@pytest.mark.slow
def test_a_short_fit_beats_bicubic(tmp_path):
    save(tmp_path / "set/a.png", photo("astronaut", 320, 320))
    psnr = fit("set", "bicubic,umgsr:steps=100").summary["psnr"]
    assert psnr[1] > psnr[0] + 0.5


@pytest.mark.slow
def test_the_paper_recipe_runs_on_vgg19_from_a_file(tmp_path, photos, monkeypatch):
    torch.manual_seed(0)
    vgg = Vgg(19)
    for layer in vgg.features:
        if isinstance(layer, nn.Conv2d):
            nn.init.kaiming_normal_(layer.weight)
    save_file(vgg.state_dict(), tmp_path / "vgg19.safetensors")
    monkeypatch.setattr("srbench_umgsr.recipes.PAPER", replace(PAPER, batch=1))
    save(photos / "cat.png", photo("chelsea", 144, 144))
    results = fit(photos, "umgsr:recipe=paper:steps=1:vgg_weights=vgg19.safetensors:label=paper")
    card = results.manifest["methods"]["paper"]["card"]
    assert (card["recipe"]["vgg"], card["vgg_sha256"]) == (19, vgg.sha256())
    assert (results.curves.set_index("loss")["value"][["mse", "perceptual", "gram"]] > 0).all()


def test_the_paper_s_rate_halves_with_the_remaining_steps():
    rates = [rate_at(index, 4000, PAPER) for index in (0, 1999, 2000, 2999, 3000, 3500)]
    assert rates == [1e-3, 1e-3, 5e-4, 5e-4, 2.5e-4, 1.25e-4]


def test_the_quick_budget_grows_with_the_image_unless_steps_are_given():
    assert QUICK.steps_for(57, 86) == QUICK.steps_for(128, 128) == QUICK.steps_for(256, 256) / 2
    assert resolve(Options(steps=7)).steps_for(500, 500) == 7


@pytest.mark.parametrize(("recipe", "side", "crop"), [(PAPER, 128, 64), (PAPER, 300, 120), (QUICK, 57, 56)])
def test_a_pair_is_the_largest_crop_that_fits_and_its_downscale(recipe, side, crop):
    lr, hr = make_pair(InputCrops([resize(IMAGE, (side, side + 9))], 4, recipe).draw(), 4)
    assert hr.shape == (recipe.batch, 3, crop, crop)
    assert torch.equal(quantize(lr), downscale(quantize(hr), 4))


@pytest.mark.slow
def test_the_vgg_losses_follow_their_equations(vgg16):
    sr, hr = IMAGE[..., :64, :64], IMAGE[..., 64:, 64:]
    recipe = replace(QUICK, layers="mix", perceptual_weight=1, gram_weight=1)
    taps = ["pool1", "relu2_2", "relu3_2", "relu4_3"]

    def features(image):
        return {name: CAFFE_GAIN * each[0].double().numpy() for name, each in vgg16(image, taps).items()}

    def pooled_gram(maps, level):
        channels, height, width = maps.shape
        side = 2**level
        pooled = maps.reshape(channels, height // side, side, width // side, side).mean((2, 4))
        return np.einsum("iyx,jyx->ij", pooled, pooled) / pooled.size

    of_sr, of_hr = features(sr), features(hr)
    expected = {"perceptual": 0, "gram": 0}
    for layer, share in [("relu2_2", 0.3), ("relu4_3", 0.7)]:
        expected["perceptual"] += share * np.mean((of_sr[layer] - of_hr[layer]) ** 2)
    for layer in ("pool1", "relu3_2"):
        for level in range(5):
            difference = pooled_gram(of_sr[layer], level) - pooled_gram(of_hr[layer], level)
            expected["gram"] += np.mean(difference**2) / 5
    losses = {name: float(loss) for name, loss in vgg_losses(sr, hr, vgg16, recipe).items()}
    assert losses == pytest.approx(expected, rel=1e-4)
    assert gram(torch.ones(2, 4, 3, 3)).unique().tolist() == [0.25]
