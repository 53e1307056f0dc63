"""How much memory one forward pass needs."""

import weakref
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._python_dispatch import TorchDispatchMode


def peak_memory(network: nn.Module, lr: Tensor) -> int:
    """The bytes of the weights and the input, plus the most that one call allocates besides them."""
    resident = [lr, *network.parameters(), *network.buffers()]
    if lr.is_cuda:
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        network(lr)
        return sum(tensor.nbytes for tensor in resident) + torch.cuda.max_memory_allocated() - before
    # Run a compiled network eagerly, since the counter cannot see inside compiled kernels.
    with (
        torch.compiler.set_stance("force_eager") if is_compiled(network) else nullcontext(),
        _LiveTensors(resident) as tensors,
    ):
        network(lr)
    return tensors.peak


def is_compiled(network: nn.Module) -> bool:
    return any(hasattr(module, "_orig_mod") for module in network.modules())


class _LiveTensors(TorchDispatchMode):
    """Tracks the memory of every operator's result, since the CPU allocator keeps no statistics."""

    def __init__(self, resident: list[Tensor]) -> None:
        super().__init__()
        self.sizes: weakref.WeakKeyDictionary[torch.UntypedStorage, int] = weakref.WeakKeyDictionary()
        self.peak = 0
        self._record(resident)

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        self._record(result if isinstance(result, tuple | list) else [result])
        return result

    def _record(self, values: Any) -> None:
        for value in values:
            if isinstance(value, Tensor) and value.layout == torch.strided:
                self.sizes[value.untyped_storage()] = value.untyped_storage().nbytes()
        self.peak = max(self.peak, sum(self.sizes.values()))
