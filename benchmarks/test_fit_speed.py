"""The zero-shot fits over Set5, as srbench runs them and as a plain PyTorch loop does.

Both take the same crops, losses and optimiser, and the plain loop stays in fp32.
Time is in proportion to the steps, so both take fewer.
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
from srbench_common import InputCrops, Soap, make_pair, set_rate, warm_then_decay
from srbench_umgsr import fit as umgsr
from srbench_umgsr.recipes import QUICK as UMGSR
from srbench_zssr import fit as zssr
from srbench_zssr.network import Zssr
from srbench_zssr.recipes import QUICK as ZSSR

CPU, STEPS = torch.device("cpu"), 40


def plain_umgsr(fitter, image):
    recipe, network, vgg = fitter.recipe, fitter.new_network(), Vgg(16).requires_grad_(False)
    vgg.load_state_dict(fitter.vgg.state_dict())
    optimizer, crops = (
        torch.optim.Adam(network.parameters(), betas=recipe.betas),
        InputCrops([image], 4, recipe),
    )
    for step in range(STEPS):
        optimizer.param_groups[0]["lr"] = umgsr.rate_at(step, STEPS, recipe)
        lr, hr = (each.contiguous() for each in make_pair(crops.draw(), 4))
        optimizer.zero_grad()
        sum(fitter.losses(network(lr), hr, None if step % recipe.vgg_every else vgg).values()).backward()
        optimizer.step()
    return network


def plain_zssr(fitter, image):
    recipe, network = fitter.recipe, Zssr(4, fitter.recipe)
    optimizer, crops = Soap(network.parameters()), InputCrops([image], 2, recipe)
    for step in range(STEPS):
        set_rate(optimizer, recipe.rate * warm_then_decay((step + 0.5) / STEPS, zssr.WARM_UP, 1))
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
        fitter, plain = umgsr.Fitter(4, True, replace(UMGSR, steps=STEPS), load_vgg(16, CPU)), plain_umgsr
    else:
        fitter, plain = zssr.Fitter(4, replace(ZSSR, steps=STEPS), None), plain_zssr
    targets = [crop_to_scale(read_image(path), 4) for path in sorted((data / "Set5/HR").iterdir())]
    inputs = [to_tensor(make_lr(hr, 4), CPU) for hr in targets]

    def fit(image):
        torch.manual_seed(0)
        return plain(fitter, image) if loop == "plain" else fitter(image, lambda step, losses: None)

    networks = benchmark.pedantic(lambda: list(map(fit, inputs)), rounds=1)
    with torch.inference_mode():
        psnr = fmean(
            srbench.score(n(lr), hr)["psnr"] for n, lr, hr in zip(networks, inputs, targets, strict=True)
        )
    print(f"{method}, {loop}: {psnr:.3f} dB")
    assert psnr > 28.43  # bicubic's
