"""What the supervised methods share in handling the weights that `srbench train` wrote."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from srbench import InputError, Model
from srbench.toolkit.weights import format_spec


def shipped_weights(folder: Path, method: str, scale: int, changed_options: Mapping[str, Any]) -> Path:
    """The file of weights that ships with a method for this scale.

    Shipped weights fit only the default architecture, so `changed_options` must be empty.
    """
    path = folder / f"x{scale}.safetensors"
    if changed_options or not path.exists():
        spec = format_spec(method, changed_options)
        raise InputError(
            f"{spec} has no weights at x{scale}. "
            f"Run `srbench train {spec} --scale {scale} --data DIR --out OUT`, "
            f"then use {spec}:weights=OUT/weights.safetensors."
        )
    return path


def with_file_in_origin(model: Model, path: Path) -> Model:
    """Names the user's file in the origin, so that no table passes it off as the shipped weights."""
    return replace(model, origin=f"{path.name}: {model.origin}")


def refuse_weights_option(method: str, weights: Path | None) -> None:
    """`srbench train` takes its starting weights from --init, and would ignore `weights=`."""
    if weights:
        raise InputError(
            f"{method}: weights= does not apply to training. "
            "To start from existing weights, give them to --init."
        )
