"""Builds the `Model` that a run scores, and the untrained `Trainee` that `srbench train` trains."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from torch import nn

from srbench import Adversary, InputError, Model, Setup, Trainee
from srbench.toolkit import OnLuma, trained_model
from srbench_baselines.families import FAMILIES, Folding
from srbench_baselines.options import Options
from srbench_common import (
    Discriminator,
    read_card,
    refuse_weights_option,
    shipped_weights,
    third_party_model,
    with_file_in_origin,
)

SHIPPED = Path(__file__).with_name("weights")


def load_model(name: str, options: Options, setup: Setup) -> Model:
    def on_rgb(network: nn.Module) -> nn.Module:
        return OnLuma(network, setup.scale) if FAMILIES[name].luma_only else network

    model = _load_weights(name, options, setup.scale)
    if folding := _folding(name, options):
        rewrite = on_rgb(folding.for_inference(model.network))
        model = replace(model, rewrite=rewrite, card={**model.card, "rewrite": folding.description})
    return replace(model, network=on_rgb(model.network), self_contained=True)


def _load_weights(name: str, options: Options, scale: int) -> Model:
    """The network with its weights. Its depth and width come from the file, unless options set them."""
    family = FAMILIES[name]
    defaults = _architecture(type(options)())
    changed = {key: value for key, value in _architecture(options).items() if value != defaults[key]}
    path = options.weights or shipped_weights(SHIPPED / name, name, scale, changed)
    card = read_card(path)
    if card is None:
        return _load_third_party_weights(name, path, scale, changed)
    architecture = {key: card.architecture.get(key, default) for key, default in defaults.items()}
    architecture.update(changed)
    network = family.build(scale, **architecture)
    model = trained_model(path, network, method=name, scale=scale, architecture=architecture)
    return with_file_in_origin(model, path) if options.weights else model


def _load_third_party_weights(name: str, path: Path, scale: int, changed: dict[str, Any]) -> Model:
    family = FAMILIES[name]
    model = third_party_model(path, family.candidates, method=name, scale=scale, luma_only=family.luma_only)
    for key, value in changed.items():
        found = model.card["architecture"][key]
        if found != value:
            raise InputError(
                f"{path} has {key}={found}, not {value}. Leave out {key}: it is read from the file."
            )
    return model


def build_trainee(name: str, options: Options, setup: Setup) -> Trainee:
    refuse_weights_option(name, options.weights)
    family = FAMILIES[name]
    architecture = _architecture(options)
    folding = _folding(name, options)
    network = family.build(setup.scale, **architecture)
    return Trainee(
        network=network,
        architecture=architecture,
        rewrite=folding.for_training(network) if folding else None,
        luma_only=family.luma_only,
        adversary=_adversary(name),
    )


def _adversary(name: str) -> Adversary | None:
    if name == "srgan":
        return Adversary(discriminator=Discriminator(batch_norm=True))
    if name == "wsrgan":
        # The gradient penalty is computed for each image, and batch norm would mix the images.
        return Adversary(discriminator=Discriminator(batch_norm=False), wasserstein=True)
    return None


def _architecture(options: Options) -> dict[str, Any]:
    """The options that shape the network."""
    return {key: value for key, value in vars(options).items() if key in ("blocks", "width")}


def _folding(name: str, options: Options) -> Folding | None:
    return FAMILIES[name].folding if getattr(options, "fold", False) else None
