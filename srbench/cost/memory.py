"""How much memory one forward pass needs."""

import weakref
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._python_dispatch import TorchDispatchMode


def peak_memory(network: nn.Module, lr: Tensor) -> int:
    """Bytes of weights and input, plus the most that is held on top of them during one call."""
    resident = [lr, *network.parameters(), *network.buffers()]
    if lr.is_cuda:
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        network(lr)
        return sum(tensor.nbytes for tensor in resident) + torch.cuda.max_memory_allocated() - before
    # Compiled kernels would pass the counter by.
    with (
        torch.compiler.set_stance("force_eager") if is_compiled(network) else nullcontext(),
        _LiveTensors(resident) as tensors,
    ):
        network(lr)
    return tensors.peak


def is_compiled(network: nn.Module) -> bool:
    return any(hasattr(module, "_orig_mod") for module in network.modules())


class _LiveTensors(TorchDispatchMode):
    """Follows the storage of every operator's result, since the CPU allocator keeps no statistics."""

    def __init__(self, resident: list[Tensor]) -> None:
        super().__init__()
        self.sizes: weakref.WeakKeyDictionary[torch.UntypedStorage, int] = weakref.WeakKeyDictionary()
        self.peak = 0
        self._note(resident)

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        self._note(result if isinstance(result, tuple | list) else [result])
        return result

    def _note(self, values: Any) -> None:
        for value in values:
            if isinstance(value, Tensor) and value.layout == torch.strided:
                self.sizes[value.untyped_storage()] = value.untyped_storage().nbytes()
        self.peak = max(self.peak, sum(self.sizes.values()))
