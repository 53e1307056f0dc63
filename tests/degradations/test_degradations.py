import io
import shutil

import numpy as np
import pytest
import scipy.io
import scipy.ndimage
import torch
from PIL import Image
from torch import nn

import srbench
from helpers import Function, assert_refused, bicubic, photo, quick, repeat_pixels
from srbench.degradations.chain import parse_chain
from srbench.degradations.degrader import Degrader
from srbench.images.resize import make_lr
from srbench.registry import installed

CAT = photo("chelsea", 96, 120)


def degrade(text, hr=CAT, scale=4, seed=0):
    return Degrader(parse_chain(text, installed().degradations), scale)(hr, seed)


@pytest.mark.parametrize(
    ("text", "canonical"),
    [
        ("bicubic", "bicubic"),
        ("blur + jpeg", "blur:sigma=1.6+bicubic+jpeg:quality=75"),
        ("noise:sigma=1e+1", "bicubic+noise:sigma=10"),
        ("noise+nearest", "noise:sigma=10+nearest"),
        ("kernel:path=my/a+b.npy+noise:seed=3", "kernel:path=a+b.npy+noise:sigma=10:seed=3"),
    ],
)
def test_a_chain_is_named_with_every_step_and_value(text, canonical):
    assert parse_chain(text, installed().degradations).text == canonical


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("blurr", "Did you mean 'blur'"),
        ("bicubic+nearest", "each shrink"),
        ("bicubic:x=1", "no options"),
        ("blur:sigma=0", "above 0"),
        ("blur:size=4", "odd"),
        ("blur:angle=30", "across="),
        ("noise:sigma=256", "at most 255"),
        ("noise:seed=-1", "cannot be negative"),
        ("jpeg:quality=101", "1 to 100"),
        ("kernel", "kernel:path=FILE"),
        ("kernel:path=none.npy", "none.npy cannot be read"),
    ],
)
def test_a_bad_chain_is_refused(cli, text, words):
    assert_refused(cli("run", "--methods", "bicubic", "--degradation", text), words)


@pytest.mark.parametrize(
    ("options", "sigmas"),
    [("sigma=2", (2, 2)), ("sigma=2:across=0.5", (0.5, 2)), ("sigma=2:across=0.5:angle=90", (2, 0.5))],
)
def test_blur_equals_scipy(options, sigmas):
    blurred = scipy.ndimage.gaussian_filter(CAT.astype(float), sigmas, radius=6, axes=(0, 1))
    assert (degrade(f"blur:{options}") == make_lr(blurred.round().astype(np.uint8), 4)).all()


def test_the_angle_of_a_blur_is_anticlockwise():
    dot = np.zeros((42, 42, 3), np.uint8)
    dot[21, 21] = 255
    lr = degrade("blur:sigma=4:across=0.5:angle=45+nearest", dot, 2)
    assert lr[9, 11, 0] > 0 == lr[11, 11, 0]


@pytest.mark.parametrize("suffix", ["npy", "mat", "csv"])
@pytest.mark.parametrize("scale", [2, 3, 4])
def test_a_kernel_file_downscales_with_no_shift(tmp_path, suffix, scale):
    box = np.pad(np.ones((scale, scale)), ((0, 3), (2, 0)))
    np.save("k.npy", box)
    scipy.io.savemat("k.mat", {"Kernel": box})
    np.savetxt("k.csv", box, delimiter=",")
    means = CAT.reshape(96 // scale, scale, 120 // scale, scale, 3).mean((1, 3))
    assert np.abs(degrade(f"kernel:path=k.{suffix}", scale=scale) - means).max() <= 0.5 + 1e-6


def test_an_odd_kernel_is_centred_at_an_even_scale():
    np.save("k.npy", scipy.ndimage.gaussian_filter(np.pad([[1.0]], 8), 1.5))
    ramp = np.broadcast_to((2 * np.arange(120, dtype=np.uint8))[None, :, None], (96, 120, 3))
    assert (degrade("kernel:path=k.npy", ramp)[:, 3:-3] == make_lr(ramp.copy(), 4)[:, 3:-3]).all()


@pytest.mark.parametrize("weights", [np.zeros((3, 3)), np.ones((3, 3, 3)), np.full((3, 3), np.nan)])
def test_a_file_that_is_not_a_kernel_is_refused(weights):
    np.save("k.npy", weights)
    with pytest.raises(srbench.InputError, match=r"k\.npy"):
        degrade("kernel:path=k.npy")


def test_noise_has_its_sigma():
    grey = np.full((400, 400, 3), 128, np.uint8)
    assert degrade("noise:sigma=12", grey).std() == pytest.approx(12, rel=0.02)


def test_jpeg_equals_pillow():
    file = io.BytesIO()
    Image.fromarray(make_lr(CAT, 4)).save(file, "JPEG", quality=30)
    assert (degrade("jpeg:quality=30") == np.asarray(Image.open(file))).all()


@pytest.mark.slow
def test_noise_depends_on_the_pixels_and_not_on_the_name_the_set_or_the_seed_of_the_run(photos, tmp_path):
    (tmp_path / "other").mkdir()
    shutil.copy(photos / "cup.png", tmp_path / "other/a.png")
    first = bicubic(photos, degradation="noise").images["psnr"][1]
    assert bicubic("other", degradation="noise", seed=5).images["psnr"][0] == first
    assert bicubic("other", degradation="noise:seed=1").images["psnr"][0] != first


def test_a_method_is_told_the_degradation_only_on_request(photos, cli):
    heard = []

    def load(options, setup):
        heard.append(setup.degrade)
        network = Function(repeat_pixels)
        zero_shot = srbench.ZeroShot(fit=lambda lr, report: network, steps=lambda h, w: 1, can_be_told=True)
        return srbench.Model(network=nn.Identity(), origin="a test", zero_shot=zero_shot)

    spy = srbench.Method(name="spy", summary="", load=load)
    told = srbench.specs.parse_spec("spy:told=true:label=ours", {"spy": spy})
    summary = quick([spy, told], photos, degradation="blur:sigma=3")
    assert summary["origin"].tolist() == ["a test", "a test, told the degradation"]
    assert heard[0] is None
    made = heard[1](torch.tensor(CAT).permute(2, 0, 1)[None])
    assert (made[0].permute(1, 2, 0).numpy() == degrade("blur:sigma=3")).all()
    assert_refused(cli("run", "--methods", "bicubic:told=true"), "told=true needs a zero-shot method")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["zssr:steps=60", "umgsr:steps=60:loss=mse"])
def test_being_told_a_blur_helps(photos, name):
    blind, told = quick([name, f"{name}:told=true"], photos, degradation="blur:sigma=3", limit=1)["psnr"]
    assert told > blind + 0.1
