"""Hands the networks to the harness: trained for a run, fresh for the trainer."""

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
    def in_colour(network: nn.Module) -> nn.Module:
        return OnLuma(network, setup.scale) if FAMILIES[name].luma_only else network

    model = _bare_model(name, options, setup.scale)
    if folding := _folding(name, options):
        rewrite = in_colour(folding.for_inference(model.network))
        model = replace(model, rewrite=rewrite, card={**model.card, "rewrite": folding.description})
    return replace(model, network=in_colour(model.network), self_contained=True)


def _bare_model(name: str, options: Options, scale: int) -> Model:
    family, defaults = FAMILIES[name], _architecture(type(options)())
    changed = {key: value for key, value in _architecture(options).items() if value != defaults[key]}
    path = options.weights or shipped_weights(SHIPPED / name, name, scale, changed)
    if card := read_card(path):
        architecture = {key: card.architecture.get(key, value) for key, value in defaults.items()} | changed
        network = family.build(scale, **architecture)
        model = trained_model(path, network, method=name, scale=scale, architecture=architecture)
        return with_file_in_origin(model, path) if options.weights else model
    model = third_party_model(path, family.readings, method=name, scale=scale, luma_only=family.luma_only)
    for key, value in changed.items():
        if (found := model.card["architecture"][key]) != value:
            raise InputError(f"{path} has {key}={found}, not {value}. Leave out {key}: the file decides it.")
    return model


def build_trainee(name: str, options: Options, setup: Setup) -> Trainee:
    refuse_weights_option(name, options.weights)
    family, architecture, folding = FAMILIES[name], _architecture(options), _folding(name, options)
    network = family.build(setup.scale, **architecture)
    return Trainee(
        network=network,
        architecture=architecture,
        rewrite=folding.for_training(network) if folding else None,
        luma_only=family.luma_only,
        adversary=_adversary(name),
    )


def _adversary(name: str) -> Adversary | None:
    if name not in ("srgan", "wsrgan"):
        return None
    # The gradient penalty is per image, and batch norm would mix the images.
    return Adversary(discriminator=Discriminator(batch_norm=name == "srgan"), wasserstein=name == "wsrgan")


def _architecture(options: Options) -> dict[str, Any]:
    return {key: value for key, value in vars(options).items() if key in ("blocks", "width")}


def _folding(name: str, options: Options) -> Folding | None:
    return FAMILIES[name].folding if vars(options).get("fold") else None
