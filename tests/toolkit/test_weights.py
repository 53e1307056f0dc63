import os

import pytest
import torch

from helpers import ROOT
from srbench import InputError
from srbench.toolkit import read_tensors
from srbench.toolkit.weights import Card, load_weights, save_weights
from srbench_common import conv

TRAINED_FOR = {"method": "net", "scale": 4, "architecture": {"width": 4}}


@pytest.fixture
def weights(tmp_path):
    save_weights(tmp_path / "w.safetensors", conv(3, 4), Card(**TRAINED_FOR, stages=[]))
    return tmp_path / "w.safetensors"


@pytest.mark.parametrize("change", [{"method": "other"}, {"scale": 2}, {"architecture": {"width": 5}}])
def test_weights_load_only_into_what_they_were_trained_for(weights, change):
    with pytest.raises(InputError, match="trained for net:width=4 at x4"):
        load_weights(weights, conv(3, 4), **TRAINED_FOR | change)


def test_weights_stored_in_format_1_still_load():
    layer = conv(3, 4)
    card = load_weights(ROOT / "tests/stored/format-1.safetensors", layer, **TRAINED_FOR)
    assert (card.origin, card.training_data) == ("srbench-trained, 1.5k steps", "photos")
    assert layer.bias.tolist() == [0, 1, 2, 3]


def test_a_missing_tensor_or_a_truncated_file_is_refused(weights):
    with pytest.raises(InputError, match=r"bias is \(4,\) in the weights and absent"):
        load_weights(weights, conv(3, 4, bias=False), **TRAINED_FOR)
    weights.write_bytes(weights.read_bytes()[:-10])
    with pytest.raises(InputError, match="damaged"):
        load_weights(weights, conv(3, 4), **TRAINED_FOR)


def test_a_checkpoint_s_code_is_never_run(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"features.0.weight": MakesAFolder()}, tmp_path / "code.pth")
    with pytest.raises(InputError, match="would run code"):
        read_tensors(tmp_path / "code.pth")
    assert not (tmp_path / "ran").exists()
