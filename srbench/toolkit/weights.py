"""The weights files that `srbench train` writes. Each carries a card that says how it was trained."""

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
    """How a set of weights was made. It is stored in the header of the safetensors file."""

    format: int = CARD_FORMAT
    method: str
    scale: int
    architecture: dict[str, Any]
    stages: list[dict[str, Any]]
    """Each training stage in order, with its command, data, steps, hardware and validation scores."""

    @property
    def origin(self) -> str:
        steps = "+".join(_short_count(stage["steps"]) for stage in self.stages)
        return f"srbench-trained, {steps} steps"

    @property
    def training_data(self) -> str:
        distinct_names = dict.fromkeys(stage["data"]["name"] for stage in self.stages)
        return "; ".join(distinct_names)


def _short_count(count: int) -> str:
    """Writes 1500 as 1.5k. A count that one decimal cannot give exactly is written in full."""
    if count >= 1000 and count % 100 == 0:
        return f"{count / 1000:g}k"
    return str(count)


def save_weights(path: Path, network: nn.Module, card: Card) -> None:
    tensors = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    with atomic(path) as draft:
        draft.write_bytes(save(tensors, {CARD_KEY: json.dumps(asdict(card))}))


def load_weights(
    path: Path, network: nn.Module, *, method: str | None, scale: int, architecture: Mapping[str, Any]
) -> Card:
    """Loads weights whose card names this method, scale and architecture. None accepts any method."""
    tensors = read_tensors(path)
    card = read_card(path)
    if card is None:
        raise InputError(
            f"{path} was not written by `srbench train`. Give the weights.safetensors from its --out folder."
        )
    # Matching tensors are not enough: networks that differ only in an activation can have the same ones.
    same_method = method is None or card.method == method
    if not same_method or card.scale != scale or card.architecture != dict(architecture):
        spec = format_spec(card.method, card.architecture)
        raise InputError(f"{path} was trained for {spec} at x{card.scale}. Use it with those settings.")
    load_strictly(network, tensors, f"{path}, trained for {card.method}, does not fit")
    return card


def trained_model(
    path: Path, network: nn.Module, *, method: str, scale: int, architecture: Mapping[str, Any]
) -> Model:
    """Load weights that `srbench train` wrote, and return the `Model` for a method's loader.

    Args:
        path: The `weights.safetensors` of a training.
        network: A freshly built network, as the method's `Trainee` has it. The weights are loaded into it.
        method: The method's name.
        scale: The upscaling factor.
        architecture: The options that shape the network, as in `Trainee.architecture`.

    Returns:
        A `Model` whose origin, training data and card come from the file.

    Raises:
        InputError: If the file was trained for another method, scale or architecture.

    Example:
        After `srbench train mine --scale 2 --steps 2000 --data photos --out trained`:

        >>> from pathlib import Path
        >>> from torch import nn
        >>> from srbench.toolkit import trained_model
        >>> network = nn.Sequential(nn.Conv2d(3, 12, 3, padding=1), nn.PixelShuffle(2))
        >>> path = Path("trained/weights.safetensors")
        >>> trained_model(path, network, method="mine", scale=2, architecture={}).origin
        'srbench-trained, 2k steps'
    """
    card = load_weights(path, network, method=method, scale=scale, architecture=architecture)
    return Model(
        network=network.eval(),
        origin=card.origin,
        training_data=card.training_data,
        weights_sha256=sha256(path),
        card=asdict(card),
    )


def read_card(path: Path) -> Card | None:
    """The file's card, or None if `srbench train` did not write the file."""
    if path.suffix != ".safetensors":
        return None
    read_tensors(path)  # raises a clear error if the file is missing or damaged
    with safe_open(path, "pt") as file:
        text = (file.metadata() or {}).get(CARD_KEY)
    if text is None:
        return None
    content = json.loads(text)
    if content["format"] > CARD_FORMAT:
        raise InputError(f"{path} was written by a newer srbench. Upgrade srbench to load it.")
    return Card(**content)


def format_spec(method: str, options: Mapping[str, Any]) -> str:
    """The method with its options, as a user would write it on the command line."""
    assignments = [f"{key}={value}" for key, value in options.items()]
    return ":".join([method, *assignments])
