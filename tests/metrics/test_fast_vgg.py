import pytest
import torch
from torch import nn

from srbench.metrics.fast_vgg import StripConv, can_use_nnpack, speed_up_on_cpu
from srbench.toolkit import Vgg


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        ("2.2.0", False),
        ("2.10.1", False),
        ("2.11.0", True),
        ("2.14.1+cu130", True),
        ("2.15.0.dev20270101", False),
        ("3.12.0", False),
    ],
)
def test_the_private_function_is_used_only_on_known_torch_releases(monkeypatch, version, expected):
    monkeypatch.setattr("torch.__version__", version)
    monkeypatch.setattr("torch.backends.nnpack.is_available", lambda: True)
    assert can_use_nnpack() is expected


@pytest.mark.skipif(not can_use_nnpack(), reason="NNPACK is not used with this torch release or processor")
@torch.inference_mode()
def test_another_torch_release_gets_the_same_features_from_plain_convolutions(monkeypatch):
    torch.manual_seed(0)
    vgg = Vgg(16)
    images = torch.rand(1, 3, 27, 33)
    with monkeypatch.context() as patch:
        patch.setattr("torch.__version__", "2.15.0")
        patch.delattr("torch._nnpack_spatial_convolution")
        speed_up_on_cpu(vgg)
        assert isinstance(vgg.features[0], nn.Conv2d)
        plain = vgg(images, ["relu1_2", "relu2_2"])
    monkeypatch.setattr("srbench.metrics.fast_vgg.STRIP_VALUES", 1)  # so that the image is split
    speed_up_on_cpu(vgg)
    assert isinstance(vgg.features[0], StripConv)
    torch.testing.assert_close(vgg(images, ["relu1_2", "relu2_2"]), plain, atol=1e-4, rtol=0)
