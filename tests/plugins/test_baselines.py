import json
from collections import OrderedDict

import pytest
import scipy.io
import torch
from safetensors.torch import load_file, save_file
from torch import nn

import srbench
from helpers import CPU, assert_refused, count, photo, quick, save
from srbench.registry import installed
from srbench_baselines.edsr import DIV2K_MEAN
from srbench_baselines.luma_networks import Fsrcnn, ShuffledFsrcnn
from srbench_baselines.method import SHIPPED

PARAMETERS = {
    "srcnn": 57_281,
    "fsrcnn": 12_809,
    "espcn": 24_752,
    "srresnet": 956_431,
    "edsr": 1_517_571,
    "srgan": 956_431,
    "wsrgan": 956_431,
}
# The PSNR on Set5 that the shipped weights must reach.
MIN_PSNR = {
    "srcnn": 30.1,
    "fsrcnn": 30.4,
    "espcn": 30.1,
    "srresnet": 30.8,
    "edsr": 30.8,
    "srgan": 28.5,
    "wsrgan": 28.5,
}


def shipped(name):
    """A method's shipped tensors, in the order that its network declares them, as a .pth file has them."""
    method = installed().methods[name]
    tensors = load_file(SHIPPED / name / "x4.safetensors")
    network = method.trainee(method.options(), srbench.Setup(4, CPU)).network
    return OrderedDict((key, tensors[key]) for key in network.state_dict())


def renamed(tensors):
    """The same tensors under names that another code base might use."""
    layer_numbers = {}
    result = {}
    for name, tensor in tensors.items():
        layer, _, role = name.rpartition(".")
        number = layer_numbers.setdefault(layer, len(layer_numbers))
        result[f"module.part{number}.{role}"] = tensor
    return result


@pytest.mark.slow
@pytest.mark.usefixtures("standard_data")
def test_shipped_weights_have_their_sizes_and_reach_their_minimum_psnr():
    summary = quick(list(MIN_PSNR), "set5").set_index("method")
    assert summary["params"].to_dict() == PARAMETERS
    assert {name: psnr for name, psnr in summary["psnr"].items() if not psnr >= MIN_PSNR[name]} == {}
    plain, *adversarial = quick("srresnet,srgan,wsrgan", "set5", metrics="lpips")["lpips"]
    assert max(adversarial) < plain


def test_shipped_weights_are_small_and_the_gans_share_one_budget():
    files = list(SHIPPED.parents[1].rglob("*.safetensors"))
    assert sum(path.stat().st_size for path in files) < 25e6
    cards = {}
    for path in files:
        card = json.loads(path.with_suffix(".json").read_text())
        cards[card["method"]] = card
    assert cards.keys() == {*PARAMETERS, "dscsrgan"}

    def budget(stage):
        return stage["steps"], stage["batch"], stage["lr_crop"], stage["rate"], stage["data"]["fingerprint"]

    budgets = [list(map(budget, cards[name]["stages"])) for name in ("srgan", "wsrgan", "dscsrgan")]
    assert budgets[0] == budgets[1] == budgets[2]


@pytest.mark.parametrize("scale", [2, 3, 4, 8])
def test_fsrcnn_s_rewrite_is_exact(scale):
    torch.manual_seed(scale)
    network = Fsrcnn(scale)
    luma = torch.rand(2, 1, 9, 11)
    nn.init.normal_(network.tail.weight, std=0.05)
    torch.testing.assert_close(ShuffledFsrcnn(network)(luma), network(luma), atol=1e-5, rtol=0)


@pytest.mark.parametrize(("spec", "scale"), [("espcn", 3), ("edsr:blocks=32:width=256", 4)])
def test_missing_weights_give_the_training_command(cli, spec, scale):
    assert_refused(
        cli("run", "--methods", spec, "--scale", scale), f"`srbench train {spec} --scale {scale} --data"
    )


@pytest.mark.slow
@pytest.mark.usefixtures("standard_data")
def test_third_party_checkpoints_score_as_measured_elsewhere(fixtures):
    folder = fixtures / "checkpoints"
    matlab = scipy.io.loadmat(folder / "srcnn_955_imagenet_x4.mat")
    tensors = {}
    for layer, (inputs, side, outputs) in enumerate([(1, 9, 64), (64, 5, 32), (32, 5, 1)], start=1):
        kernels = matlab[f"weights_conv{layer}"].reshape(inputs, side, side, outputs)
        tensors[f"conv{layer}.weight"] = torch.tensor(kernels).permute(3, 0, 2, 1).contiguous()
        tensors[f"conv{layer}.bias"] = torch.tensor(matlab[f"biases_conv{layer}"]).flatten()
    torch.save(tensors, "srcnn.pth")
    specs = [
        "srcnn:weights=srcnn.pth",
        f"fsrcnn:weights={folder}/fsrcnn_yjn870_x4.pth",
        f"srgan:weights={folder}/srgan_leftthomas_x4.pth",
        f"checkpoint:path={folder}/craft_ntire24_x4.pth",
    ]
    summary = quick(specs, "set5")
    assert summary["psnr"].tolist() == pytest.approx([30.50, 30.51, 30.66, 32.39], abs=0.02)
    assert summary["ssim"].tolist() == pytest.approx([0.864, 0.860, 0.864, 0.897], abs=0.001)
    assert summary["origin"][2] == "srgan_leftthomas_x4.pth"
    assert set(summary["training_data"]) == {"unknown"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "nest"),
    [
        ("srcnn", None),
        ("espcn", "params"),
        ("fsrcnn", "params_ema"),
        ("srresnet", "state_dict"),
        ("edsr", None),
    ],
)
def test_weights_load_under_any_names_and_nesting(photos, name, nest):
    tensors = renamed(shipped(name))
    torch.save({"epoch": 3, "params": {}, nest: tensors} if nest else tensors, "theirs.pth")
    save_file(tensors, "theirs.safetensors")
    specs = [name, f"{name}:weights=theirs.pth", f"{name}:weights=theirs.safetensors"]
    save_file(dict(shipped(name)), "no-card.safetensors")
    assert quick([*specs, f"{name}:weights=no-card.safetensors"], photos, limit=1)["psnr"].nunique() == 1


@pytest.mark.slow
def test_edsr_loads_in_its_authors_form(photos):
    shifts = {}
    for name, sign in (("sub_mean", -1), ("add_mean", 1)):
        shifts[f"{name}.weight"] = torch.eye(3).view(3, 3, 1, 1)
        shifts[f"{name}.bias"] = sign * 255 * torch.tensor(DIV2K_MEAN)
    torch.save(
        shifts | {key: value * (255 if value.ndim == 1 else 1) for key, value in shipped("edsr").items()},
        "e.pt",
    )
    ours, theirs = quick("edsr,edsr:weights=e.pt", photos, limit=1)["psnr"]
    assert theirs == pytest.approx(ours, abs=1e-3)


@pytest.mark.slow
def test_weights_of_another_network_or_scale_are_refused(cli):
    for name in ("srcnn", "fsrcnn", "espcn"):
        torch.save(shipped(name), f"{name}.pth")
        assert_refused(cli("run", "--methods", f"{name}:weights={name}.pth", "--scale", 2), "for x4, not x2")
    assert_refused(cli("run", "--methods", "srcnn:weights=espcn.pth"), "does not hold srcnn", "(64, 1, 9, 9)")
    torch.save(dict(list(shipped("espcn").items())[:-1]), "short.pth")
    assert_refused(cli("run", "--methods", "espcn:weights=short.pth"), "0 layers of bias (16,)")
    torch.save({key: value.flip(0) for key, value in shipped("espcn").items()}, "variant.pth")
    assert_refused(cli("run", "--methods", "espcn:weights=variant.pth"), "worse than bicubic")
    torch.save(shipped("srresnet"), "deep.pth")
    assert_refused(cli("run", "--methods", "srgan:weights=deep.pth:blocks=5"), "blocks=8, not 5")


@pytest.mark.slow
def test_a_luma_network_trains_at_another_scale_and_the_gans_start_from_srresnet(tmp_path, photos, cli):
    for index in range(3):
        save(tmp_path / f"data/{index}.png", photo("astronaut", 64, 64, top=64 * index))

    def train(method, *flags):
        out = method.partition(":")[0]
        assert cli("train", method, "--data", "data", "--out", out, "--crop", 8, *flags).exit_code == 0
        return json.loads((tmp_path / out / "card.json").read_text())["stages"]

    assert train("espcn", "--scale", 2, "--steps", 20)[0]["loss"] == "MSE on luma"
    assert quick("espcn:weights=espcn/weights.safetensors", photos, scale=2)["params"][0] == 21_284
    train("srresnet:blocks=1", "--steps", 2)
    flags = ["--steps", 0, "--adversarial-steps", 1, "--adversarial-batch", 2, "--adversarial-crop", 8]
    for name, gan_loss in (("srgan", "log loss"), ("wsrgan", "Wasserstein, penalty 10")):
        _, second = train(f"{name}:blocks=1", "--init", "srresnet/weights.safetensors", *flags)
        assert gan_loss in second["loss"]
    row = quick("wsrgan:weights=wsrgan/weights.safetensors", photos).iloc[0]
    assert row["params"] == 956_431 - 7 * 74_113  # seven blocks fewer than the default
    assert row["origin"] == "weights.safetensors: srbench-trained, 2+1 steps"


@pytest.mark.parametrize(("name", "parameters"), [("srgan", 5_215_425), ("wsrgan", 5_211_713)])
def test_only_srgan_s_discriminator_has_batch_norm(name, parameters):
    method = installed().methods[name]
    trainee = method.trainee(method.options(), srbench.Setup(4, CPU))
    assert count(trainee.adversary.discriminator) == parameters
