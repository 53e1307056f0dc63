"""Weights files: reading them safely, loading them strictly, and the card that srbench's own carry."""

import hashlib
import json
import pickle
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from srbench.errors import InputError
from srbench.files import atomic, sha256
from srbench.hookspecs import Model

CARD_FORMAT = 1
CARD_KEY = "srbench_card"


@dataclass(frozen=True, kw_only=True)
class Card:
    """How a set of weights was made. It travels in the safetensors file's header."""

    format: int = CARD_FORMAT
    method: str
    scale: int
    architecture: dict[str, Any]
    stages: list[dict[str, Any]]
    """Each training stage in order, with its command, data, steps, hardware and validation scores."""

    @property
    def origin(self) -> str:
        steps = "+".join(_thousands(stage["steps"]) for stage in self.stages)
        return f"srbench-trained, {steps} steps"

    @property
    def training_data(self) -> str:
        return "; ".join(dict.fromkeys(stage["data"]["name"] for stage in self.stages))


def _thousands(count: int) -> str:
    return f"{count / 1000:g}k" if count >= 1000 and count % 100 == 0 else str(count)


def save_weights(path: Path, network: nn.Module, card: Card) -> None:
    tensors = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    with atomic(path) as draft:
        draft.write_bytes(save(tensors, {CARD_KEY: json.dumps(asdict(card))}))


def load_weights(
    path: Path, network: nn.Module, *, method: str, scale: int, architecture: Mapping[str, Any]
) -> Card:
    """Loads weights that `srbench train` wrote, if they were trained for just this network."""
    tensors = read_tensors(path)
    card = _read_card(path)
    # Tensors alone cannot tell: two activations without parameters have the same ones.
    if (card.method, card.scale, card.architecture) != (method, scale, dict(architecture)):
        spec = ":".join([card.method, *(f"{key}={value}" for key, value in card.architecture.items())])
        raise InputError(f"{path} was trained for {spec} at x{card.scale}. Use it with those settings.")
    load_strictly(network, tensors, f"{path} does not fit {method}")
    return card


def trained_model(
    path: Path, network: nn.Module, *, method: str, scale: int, architecture: Mapping[str, Any]
) -> Model:
    """Loads weights into the network, and describes the result from their card."""
    card = load_weights(path, network, method=method, scale=scale, architecture=architecture)
    return Model(
        network=network.eval(),
        origin=card.origin,
        training_data=card.training_data,
        weights_sha256=sha256(path),
        card=asdict(card),
    )


def _read_card(path: Path) -> Card:
    text = None
    if path.suffix == ".safetensors":
        with safe_open(path, "pt") as file:
            text = (file.metadata() or {}).get(CARD_KEY)
    if text is None:
        raise InputError(f"{path} has no card. Give the weights.safetensors that `srbench train` wrote.")
    content = json.loads(text)
    if content["format"] > CARD_FORMAT:
        raise InputError(f"{path} was written by a newer srbench. Upgrade to load it.")
    return Card(**content)


def read_tensors(path: Path, prefix: str = "") -> dict[str, Tensor]:
    """The tensors whose names start with `prefix`. No code in the file is ever run."""
    if not path.is_file():
        raise InputError(f"There is no weights file at {path}. Check the path.")
    try:
        if path.suffix == ".safetensors":
            with safe_open(path, "pt") as file:
                names = file.keys()
                return {name: file.get_tensor(name) for name in names if name.startswith(prefix)}
        state = torch.load(path, "cpu", weights_only=True)
        return {name: tensor for name, tensor in state.items() if name.startswith(prefix)}
    except (
        SafetensorError,
        pickle.UnpicklingError,
        RuntimeError,
        EOFError,
        LookupError,
        AttributeError,
    ) as error:
        raise InputError(f"{path} is damaged, or holds more than named tensors. Copy it again.") from error


def load_strictly(network: nn.Module, tensors: Mapping[str, Tensor], complaint: str) -> None:
    needed = {name: tuple(tensor.shape) for name, tensor in network.state_dict().items()}
    found = {name: tuple(tensor.shape) for name, tensor in tensors.items()}
    for name in [*needed, *found]:
        if needed.get(name) != found.get(name):
            raise InputError(
                f"{complaint}: {name} is {found.get(name, 'absent')} there "
                f"and {needed.get(name, 'absent')} in the network."
            )
    network.load_state_dict(tensors)


def tensors_hash(tensors: Mapping[str, Tensor]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(tensors[name].cpu().contiguous().numpy().data)
    return digest.hexdigest()
