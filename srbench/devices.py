"""Chooses the device, describes it, and sets the backend flags that make scores agree across devices."""

import hashlib
import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from typing import Any

import torch
from torch import nn

from srbench.errors import InputError

# Attributes of torch.backends. "ieee" turns TF32 off, so that a GPU gives the same scores as a CPU.
BACKEND_FLAGS: dict[str, Any] = {
    "cuda.matmul.fp32_precision": "ieee",
    "cudnn.conv.fp32_precision": "ieee",
    "cudnn.rnn.fp32_precision": "ieee",
    "mkldnn.conv.fp32_precision": "ieee",
    "mkldnn.matmul.fp32_precision": "ieee",
    "cudnn.benchmark": False,
    "cudnn.deterministic": False,
    "mkldnn.enabled": True,
}


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cpu":
        return torch.device("cpu")
    match = re.fullmatch(r"cuda(?::(\d+))?", name)
    if not match:
        raise InputError(f"Unknown device {name!r}. Choose from: auto, cpu, cuda, cuda:N.")
    index = int(match[1] or 0)
    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if index >= count:
        present = ", ".join(["cpu", *(f"cuda:{i}" for i in range(count))])
        raise InputError(f"This machine has no device {name!r}. Give --device one of: {present}.")
    return torch.device("cuda", index)


def device_name(device: torch.device) -> str:
    """The hardware's name. Two speeds can be compared only if this name is the same."""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    threads = torch.get_num_threads()
    processor = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
    unit = "threads" if threads > 1 else "thread"
    return f"{processor}, {threads} {unit}"


def device_features(device: torch.device) -> str:
    """A hash of the CPU's instruction sets and cache sizes. It is empty for a GPU.

    Virtual machines give one name to different processors, and this hash tells them apart.
    """
    if device.type == "cuda":
        return ""
    capabilities = torch.cpu.get_capabilities().items()
    features = sorted((name, value) for name, value in capabilities if not name.startswith("num_"))
    return hashlib.sha256(repr(features).encode()).hexdigest()[:12] if features else ""


def place(network: nn.Module, device: torch.device) -> nn.Module:
    """Moves a network to a device, in the channels-last memory layout in which convolutions are fastest.

    Args:
        network: The module to move. It is changed in place.
        device: Where it should run. In a plugin's loader, this is `setup.device`.

    Returns:
        The same module.

    Example:
        >>> import torch
        >>> from srbench.toolkit import place
        >>> layer = place(torch.nn.Conv2d(3, 8, 3), torch.device("cpu"))
        >>> layer.weight.is_contiguous(memory_format=torch.channels_last)
        True
    """
    network.to(device)
    for parameter in network.parameters():
        if parameter.ndim == 4:
            # Not `contiguous`: it leaves a kernel with one input channel as it is. That layer's output,
            # and so every later layer, would then be in the slower layout.
            parameter.data = parameter.data.to(memory_format=torch.channels_last)
    return network


def is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or "can't allocate memory" in str(error)


def synchronize(device: torch.device) -> None:
    if device.type == "cuda":
        torch.cuda.synchronize(device)


def reseed(device: torch.device, seed: int) -> None:
    """Seeds the CPU and this device. `torch.manual_seed` would reset every other GPU too."""
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.default_generators[device.index].manual_seed(seed)


@contextmanager
def isolated(device: torch.device, seed: int) -> Iterator[None]:
    """Runs a block with this seed, with `BACKEND_FLAGS` set and with autocast off.

    Afterwards it restores the caller's random state, flags, autocast and number of threads.
    """
    callers_flags = {name: reduce(getattr, name.split("."), torch.backends) for name in BACKEND_FLAGS}
    threads = torch.get_num_threads()
    gpus = [device.index] if device.type == "cuda" else []
    with (
        torch.random.fork_rng(gpus),
        torch.cuda.device(gpus[0] if gpus else -1),
        torch.autocast(device.type, enabled=False),
    ):
        reseed(device, seed)
        _set_flags(BACKEND_FLAGS)
        try:
            yield
        finally:
            _set_flags(callers_flags)
            if torch.get_num_threads() != threads:
                torch.set_num_threads(threads)


def _set_flags(flags: dict[str, Any]) -> None:
    # `cudnn.flags()`, which pyiqa and others call, raises unless this older switch agrees with the new flags.
    torch.backends.cudnn.allow_tf32 = flags["cudnn.conv.fp32_precision"] == "tf32"
    for name, value in flags.items():
        *parents, flag = name.split(".")
        backend = reduce(getattr, parents, torch.backends)
        setattr(backend, flag, value)
