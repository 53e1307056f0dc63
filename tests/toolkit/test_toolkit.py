import os

import numpy as np
import pytest
import torch
import torchvision
from safetensors.torch import save_file
from torch import nn

from helpers import CPU, ROOT
from srbench import InputError
from srbench.toolkit import Vgg, load_vgg, read_tensors, vgg
from srbench.toolkit.weights import Card, load_weights, save_weights
from srbench.training.crops import CropSampler, most_detailed
from srbench_common import conv, icnr_

PURPOSE = {"method": "net", "scale": 4, "architecture": {"width": 4}}


@pytest.mark.parametrize(
    ("depth", "layers", "indices"),
    [
        (16, "D", {"pool1": 4, "relu3_2": 13, "relu5_3": 29, "pool5": 30}),
        (19, "E", {"relu2_2": 8, "relu4_3": 24, "relu5_4": 35}),
    ],
)
def test_vgg_is_wired_as_torchvision_s(tmp_path, depth, layers, indices):
    torch.manual_seed(0)
    reference = torchvision.models.vgg.make_layers(torchvision.models.vgg.cfgs[layers])
    for layer in reference:
        if isinstance(layer, nn.Conv2d):
            nn.init.kaiming_normal_(layer.weight)
    torch.save(
        {**reference.state_dict(prefix="features."), "classifier.0.bias": torch.ones(1)}, tmp_path / "vgg.pth"
    )
    images = torch.rand(1, 3, 32, 32)
    normalised = torchvision.transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])(images)
    features = load_vgg(depth, CPU, tmp_path / "vgg.pth")(images, indices)
    for name, index in indices.items():
        torch.testing.assert_close(features[name], reference[: index + 1](normalised), atol=1e-4, rtol=1e-4)


def test_one_vgg_never_stands_in_for_the_other(tmp_path):
    save_file(Vgg(16).state_dict(), tmp_path / "vgg16.safetensors")
    with pytest.raises(InputError, match="does not hold VGG19"):
        load_vgg(19, CPU, tmp_path / "vgg16.safetensors")


def test_an_unreachable_vgg_says_how_to_get_it(monkeypatch):
    def offline(*args):
        raise ConnectionError

    monkeypatch.setattr(vgg, "try_to_load_from_cache", lambda *args: None)
    monkeypatch.setattr(vgg, "hf_hub_download", offline)
    with pytest.raises(InputError, match=r"hf download timm/vgg19\.tv_in1k"):
        load_vgg(19, CPU)


def test_crops_are_windows_of_the_images_in_all_eight_orientations():
    torch.manual_seed(0)
    images = [torch.randint(256, (1, 3, *size), dtype=torch.uint8) for size in [(4, 5), (6, 4)]]
    windows = {
        np.rot90(window, turns, (1, 2)).tobytes()
        for image in images
        for upright in image[0].unfold(1, 4, 1).unfold(2, 4, 1).flatten(1, 2).unbind(1)
        for window in (upright.numpy(), upright.flip(2).numpy())
        for turns in range(4)
    }
    assert len(windows) == 5 * 8
    assert {crop.numpy().tobytes() for crop in CropSampler(images, 4).draw(2000)} == windows


def test_flat_crops_are_passed_over():
    crops = torch.zeros(3, 3, 4, 4, dtype=torch.uint8)
    crops[1, :, ::2] = 200
    assert torch.equal(most_detailed(crops, 1), crops[1:2])


def test_icnr_starts_as_nearest_neighbour():
    layer = conv(2, 18)
    icnr_(layer, 3)
    large = nn.functional.pixel_shuffle(layer(torch.rand(1, 2, 4, 4)), 3)
    torch.testing.assert_close(large, nn.functional.interpolate(large[..., ::3, ::3], scale_factor=3))


@pytest.fixture
def weights(tmp_path):
    save_weights(tmp_path / "w.safetensors", conv(3, 4), Card(**PURPOSE, stages=[]))
    return tmp_path / "w.safetensors"


@pytest.mark.parametrize("change", [{"method": "other"}, {"scale": 2}, {"architecture": {"width": 5}}])
def test_weights_load_only_into_what_they_were_trained_for(weights, change):
    with pytest.raises(InputError, match="trained for net:width=4 at x4"):
        load_weights(weights, conv(3, 4), **PURPOSE | change)


def test_format_1_weights_open_whole():
    layer = conv(3, 4)
    card = load_weights(ROOT / "tests/stored/format-1.safetensors", layer, **PURPOSE)
    assert (card.origin, card.training_data) == ("srbench-trained, 1.5k steps", "photos")
    assert layer.bias.tolist() == [0, 1, 2, 3]


def test_a_missing_tensor_or_a_truncated_file_is_refused(weights):
    with pytest.raises(InputError, match=r"bias is \(4,\) in the weights and absent"):
        load_weights(weights, conv(3, 4, bias=False), **PURPOSE)
    weights.write_bytes(weights.read_bytes()[:-10])
    with pytest.raises(InputError, match="damaged"):
        load_weights(weights, conv(3, 4), **PURPOSE)


def test_a_checkpoint_s_code_is_never_run(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"features.0.weight": MakesAFolder()}, tmp_path / "code.pth")
    with pytest.raises(InputError, match="would run code"):
        read_tensors(tmp_path / "code.pth")
    assert not (tmp_path / "ran").exists()
