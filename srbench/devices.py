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

# Under torch.backends. "ieee" turns TF32 off, so that a GPU scores as a CPU does.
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
    if not (match := re.fullmatch(r"cuda(?::(\d+))?", name)):
        raise InputError(f"Unknown device {name!r}. Choose from: auto, cpu, cuda, cuda:N.")
    index = int(match[1] or 0)
    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if index >= count:
        present = ", ".join(["cpu", *(f"cuda:{i}" for i in range(count))])
        raise InputError(f"This machine has no device {name!r}. Give --device one of: {present}.")
    return torch.device("cuda", index)


def device_name(device: torch.device) -> str:
    """The hardware's name. Speeds are comparable only where this agrees."""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    threads = torch.get_num_threads()
    processor = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
    return f"{processor}, {threads} thread{'s' * (threads > 1)}"


def device_features(device: torch.device) -> str:
    """Tells apart processors that a virtual machine gives one name: a hash of instruction sets and caches."""
    features = {} if device.type == "cuda" else dict(torch.cpu.get_capabilities())
    known = sorted(item for item in features.items() if not item[0].startswith("num_"))
    return hashlib.sha256(repr(known).encode()).hexdigest()[:12] if known else ""


def place(network: nn.Module, device: torch.device) -> nn.Module:
    """Moves a network to the device in channels-last layout, where convolutions are fastest."""
    network.to(device)
    for parameter in network.parameters():
        if parameter.ndim == 4:
            # `contiguous` would leave a one-channel kernel as it is, and with it all the layers after.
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
    """Runs a block seeded, under BACKEND_FLAGS and without the caller's autocast, then restores them all."""
    before = {name: reduce(getattr, name.split("."), torch.backends) for name in BACKEND_FLAGS}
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
            _set_flags(before)
            if torch.get_num_threads() != threads:
                torch.set_num_threads(threads)


def _set_flags(flags: dict[str, Any]) -> None:
    # torch refuses `cudnn.flags()`, which pyiqa and others call, unless its older switch agrees with these.
    torch.backends.cudnn.allow_tf32 = flags["cudnn.conv.fp32_precision"] == "tf32"
    for name, value in flags.items():
        *owner, flag = name.split(".")
        setattr(reduce(getattr, owner, torch.backends), flag, value)
