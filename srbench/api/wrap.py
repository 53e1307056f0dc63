"""`srbench.wrap`: the user's own network as a method, with no plugin written."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from srbench.conventions import Conventions
from srbench.hookspecs import Method, Model, Setup
from srbench.specs import MethodSpec, parse_spec, spell

if TYPE_CHECKING:
    from torch import Tensor


def wrap(network: Callable[[Tensor], Tensor], label: str | None = None, **options: Any) -> MethodSpec:
    """Makes an `nn.Module` or a function into a method for `srbench.run`, which works on a copy of a module.

    The options are `range`, `output_range`, `luma`, `upscaled`, `ensemble` and `backproject`.
    """
    name = getattr(network, "__name__", type(network).__name__)

    def load(conventions: Conventions, setup: Setup) -> Model:
        from srbench.toolkit.adapter import in_memory_model

        return in_memory_model(network, conventions, setup.scale)

    method = Method(name="network", summary="The user's own network", options=Conventions, load=load)
    text = ":".join(["network", *(f"{key}={spell(value)}" for key, value in options.items())])
    spec = parse_spec(text, {"network": method})
    return replace(spec, method=replace(method, name=name), common=replace(spec.common, label=label))
