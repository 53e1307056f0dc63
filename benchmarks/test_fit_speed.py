"""The zero-shot fits over Set5, timed as srbench runs them and as a plain PyTorch loop in fp32.

Both use the same crops, losses and optimiser. Time is in proportion to the number of steps, so both take
fewer steps than the recipe.
"""

from dataclasses import replace
from statistics import fmean

import pytest
import torch
import torch.nn.functional as F

import srbench
from srbench.images.pixels import crop_to_scale, read_image
from srbench.images.resize import make_lr
from srbench.images.tensors import to_tensor
from srbench.toolkit import Vgg, load_vgg, resize
from srbench.training.steps import set_rate
from srbench_common import InputCrops, Soap, make_pair
from srbench_umgsr import fit as umgsr
from srbench_umgsr.recipes import QUICK as UMGSR
from srbench_zssr import fit as zssr
from srbench_zssr.network import Zssr
from srbench_zssr.recipes import QUICK as ZSSR

CPU = torch.device("cpu")
STEPS = 40


def plain_umgsr(fitter, image):
    recipe = fitter.recipe
    network = fitter.new_network()
    vgg = Vgg(16).requires_grad_(False)
    vgg.load_state_dict(fitter.vgg.state_dict())
    optimizer = torch.optim.Adam(network.parameters(), betas=recipe.betas)
    crops = InputCrops([image], 4, recipe)
    for step in range(STEPS):
        optimizer.param_groups[0]["lr"] = umgsr.rate_at(step, STEPS, recipe)
        lr, hr = (each.contiguous() for each in make_pair(crops.draw(), 4))
        optimizer.zero_grad()
        losses = fitter.losses(network(lr), hr, vgg if step % recipe.vgg_every == 0 else None)
        sum(losses.values()).backward()
        optimizer.step()
    return network


def plain_zssr(fitter, image):
    recipe = fitter.recipe
    network = Zssr(4, recipe)
    optimizer = Soap(network.parameters())
    crops = InputCrops([image], 2, recipe)
    for step, rate in enumerate(zssr.linear_rates(recipe.rate, STEPS)):
        set_rate(optimizer, rate)
        hr = crops.draw().contiguous() / 255
        blurred = resize(resize(hr, (hr.shape[2] // 2, hr.shape[3] // 2)), hr.shape[2:]).contiguous()
        optimizer.zero_grad()
        F.l1_loss(network.refiner(blurred), hr).backward()
        optimizer.step()
        optimizer.refresh_bases(step)
    return network


@pytest.mark.parametrize("loop", ["srbench", "plain"])
@pytest.mark.parametrize("method", ["umgsr", "zssr"])
def test_fit(benchmark, data, method, loop):
    benchmark.group = f"{method}, {STEPS} steps for each image of Set5"
    if method == "umgsr":
        fitter = umgsr.Fitter(4, two_step=True, recipe=replace(UMGSR, steps=STEPS), vgg=load_vgg(16, CPU))
        plain = plain_umgsr
    else:
        fitter = zssr.Fitter(4, replace(ZSSR, steps=STEPS), degrade=None)
        plain = plain_zssr
    targets = [crop_to_scale(read_image(path), 4) for path in sorted((data / "Set5/HR").iterdir())]
    inputs = [to_tensor(make_lr(hr, 4), CPU) for hr in targets]

    def fit(image):
        torch.manual_seed(0)
        return plain(fitter, image) if loop == "plain" else fitter(image, lambda step, losses: None)

    networks = benchmark.pedantic(lambda: list(map(fit, inputs)), rounds=1)
    with torch.inference_mode():
        psnr = fmean(
            srbench.score(network(lr), hr)["psnr"]
            for network, lr, hr in zip(networks, inputs, targets, strict=True)
        )
    print(f"{method}, {loop}: {psnr:.3f} dB")
    assert psnr > 28.43  # bicubic's PSNR on Set5
