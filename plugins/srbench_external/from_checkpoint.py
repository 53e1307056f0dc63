"""`checkpoint:` runs weights of any architecture that spandrel recognises."""

from importlib.metadata import version

import spandrel
from torch import Tensor, nn

from srbench import Conventions, InputError, Model, Setup
from srbench.toolkit import adapt, read_tensors
from srbench_common import read_card, sha256
from srbench_external.options import CheckpointOptions


class SpandrelNetwork(nn.Module):
    """Calls a network as spandrel does, with its padding and its own input range."""

    def __init__(self, descriptor: spandrel.ImageModelDescriptor[nn.Module]) -> None:
        super().__init__()
        self.descriptor = descriptor
        self.network = descriptor.model

    def forward(self, lr: Tensor) -> Tensor:
        # spandrel clamps its output, which would hide an overflow as black or white. So the raw output is
        # summed first. Adding 0 times that sum changes nothing, unless the sum is not finite.
        sums: list[Tensor] = []

        def sum_raw_output(network: nn.Module, inputs: object, output: object) -> None:
            parts = output if isinstance(output, tuple | list) else [output]
            sums.extend(part.float().sum() for part in parts if isinstance(part, Tensor))

        with self.network.register_forward_hook(sum_raw_output):
            sr = self.descriptor(lr)
        return sr + 0 * sum(sums)


def load_model(options: CheckpointOptions, setup: Setup) -> Model:
    path = options.path
    assert path
    if card := read_card(path):
        raise InputError(f"{path} was written by `srbench train`. Run it as {card.method}:weights={path}.")
    tensors = read_tensors(path)
    try:
        # A state dict, never the path: spandrel's own reader runs TorchScript.
        descriptor = spandrel.ModelLoader().load_from_state_dict(tensors)
    except spandrel.UnsupportedModelError as error:
        raise InputError(
            f"{path} is of no architecture that spandrel knows. Give it to a built-in method as weights=, "
            f"or to your own code as python:factory=FILE.py@NAME:weights={path}."
        ) from error
    except Exception as error:  # spandrel reads sizes from the tensors, and fails as each architecture does
        cause = " ".join(str(error).split())[:300]
        raise InputError(f"{path} has missing or misshapen tensors ({cause}). Save it again.") from error
    name = descriptor.architecture.name
    channels = descriptor.input_channels, descriptor.output_channels
    if not isinstance(descriptor, spandrel.ImageModelDescriptor) or channels not in ((3, 3), (1, 1)):
        raise InputError(f"{path} holds {name}, which maps neither RGB to RGB nor luma to luma.")
    if descriptor.scale != setup.scale:
        raise InputError(f"{path} holds {name} for x{descriptor.scale}, not x{setup.scale}. Check --scale.")
    return Model(
        network=adapt(SpandrelNetwork(descriptor), Conventions(luma=channels == (1, 1)), setup.scale),
        origin=f"{path.name} ({name})",
        training_data="unknown",
        weights_sha256=sha256(path),
        code_sha256="",  # the code is spandrel's, whose version is on the card
        self_contained=True,
        card={"architecture": name, "tags": descriptor.tags, "spandrel": version("spandrel")},
    )
