"""The weights that `srbench train` writes, and the card that they carry."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from safetensors import safe_open
from safetensors.torch import save
from torch import nn

from srbench.errors import InputError
from srbench.files import atomic, sha256
from srbench.hookspecs import Model
from srbench.toolkit.checkpoints import load_strictly, read_tensors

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
    path: Path, network: nn.Module, *, method: str | None, scale: int, architecture: Mapping[str, Any]
) -> Card:
    """Loads weights that were trained for just this network, by `method` or, given None, by any."""
    tensors = read_tensors(path)
    card = read_card(path)
    if card is None:
        raise InputError(f"{path} has no card. Give the weights.safetensors that `srbench train` wrote.")
    # Tensors alone cannot tell: two activations without parameters have the same ones.
    if (card.method, card.scale, card.architecture) != (method or card.method, scale, dict(architecture)):
        spec = format_spec(card.method, card.architecture)
        raise InputError(f"{path} was trained for {spec} at x{card.scale}. Use it with those settings.")
    load_strictly(network, tensors, f"{path}, trained for {card.method}, does not fit")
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


def read_card(path: Path) -> Card | None:
    """None unless `srbench train` wrote the file."""
    if path.suffix != ".safetensors":
        return None
    read_tensors(path)  # says what is wrong with a missing or damaged file
    with safe_open(path, "pt") as file:
        text = (file.metadata() or {}).get(CARD_KEY)
    if text is None:
        return None
    content = json.loads(text)
    if content["format"] > CARD_FORMAT:
        raise InputError(f"{path} was written by a newer srbench. Upgrade to load it.")
    return Card(**content)


def format_spec(method: str, options: Mapping[str, Any]) -> str:
    return ":".join([method, *(f"{key}={value}" for key, value in options.items())])
