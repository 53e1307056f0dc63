"""Makes a method of an `nn.Module` or a function that the caller holds in memory."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from srbench.conventions import Conventions
from srbench.hookspecs import Method, Model, Setup
from srbench.specs import MethodSpec, parse_spec, spell

if TYPE_CHECKING:
    from torch import Tensor, nn


def in_memory_spec(
    network: Callable[[Tensor], Tensor], label: str | None = None, options: Mapping[str, Any] | None = None
) -> MethodSpec:
    method = Method(
        name="network", summary="The user's own network", options=Conventions, load=partial(_load, network)
    )
    # The options go through the parser, so that they are checked just as the command line's are.
    written = [f"{option}={spell(value)}" for option, value in (options or {}).items()]
    spec = parse_spec(":".join([method.name, *written]), {method.name: method})
    name = getattr(network, "__name__", type(network).__name__)
    return replace(spec, method=replace(method, name=name), common=replace(spec.common, label=label))


def _load(network: Callable[[Tensor], Tensor], conventions: Conventions, setup: Setup) -> Model:
    from torch import nn

    from srbench.cache.code import bytecode_hash
    from srbench.cache.tensors import state_hash
    from srbench.engine.eval_mode import InEvalMode
    from srbench.toolkit.adapter import adapt, copy_module

    if isinstance(network, nn.Module):
        # A run moves its network and switches it to eval mode, so it works on a copy.
        return Model(
            network=adapt(copy_module(network), conventions, setup.scale),
            origin="the user's module",
            training_data="unknown",
            weights_sha256=state_hash(network),
            code_sha256=bytecode_hash(_own_functions(network)),
        )
    return Model(
        network=adapt(InEvalMode(network), conventions, setup.scale),
        origin="the user's function",
        training_data="unknown",
        opaque=True,
        code_sha256=bytecode_hash([network, type(network).__call__]),
    )


def _own_functions(network: nn.Module) -> list[object]:
    """All that is defined in the classes of a network's parts, except in torch's own."""
    classes = dict.fromkeys(base for module in network.modules() for base in type(module).__mro__)
    own_classes = [each for each in classes if each.__module__.partition(".")[0] != "torch"]
    return [member for each in own_classes for member in vars(each).values()]
