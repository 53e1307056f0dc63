import pytest
import torch
import torchvision
from safetensors.torch import save_file
from torch import nn

from helpers import CPU
from srbench import InputError
from srbench.toolkit import Vgg, load_vgg, vgg


@pytest.mark.slow
@pytest.mark.parametrize(
    ("depth", "layers", "indices"),
    [
        (16, "D", {"pool1": 4, "relu3_2": 13, "relu5_3": 29, "pool5": 30}),
        (19, "E", {"relu2_2": 8, "relu4_3": 24, "relu5_4": 35}),
    ],
)
def test_vgg_gives_the_same_features_as_torchvision(tmp_path, depth, layers, indices):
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


@pytest.mark.slow
def test_vgg16_weights_are_refused_for_vgg19(tmp_path):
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
