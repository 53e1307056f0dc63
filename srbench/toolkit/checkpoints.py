"""Reads files of tensors without running any code in them, and loads them strictly."""

import pickle
import re
import warnings
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from srbench.errors import InputError

# Where training code nests the weights. The averaged ones come first, since they are what gets published.
NESTS = ("params_ema", "params-ema", "params", "state_dict", "model_state_dict", "model", "net", "generator")
# What DataParallel and torch.compile put before every name.
WRAPPER_PREFIX = re.compile(r"^(module\.|_orig_mod\.)+")


def read_tensors(path: Path, prefix: str = "") -> dict[str, Tensor]:
    """The tensors whose names start with `prefix`, in the file's order where it has one."""
    if not path.is_file():
        raise InputError(f"There is no weights file at {path}. Check the path.")
    state = _read_safetensors(path, prefix) if path.suffix == ".safetensors" else _unnest(_unpickle(path))
    if not _is_state(state):
        keys = f" (it has {', '.join(map(str, list(state)[:6]))})" if isinstance(state, dict) else ""
        raise InputError(f"{path} does not hold named tensors{keys}. Save the network's state_dict().")
    if all(WRAPPER_PREFIX.match(name) for name in state):
        state = {WRAPPER_PREFIX.sub("", name): tensor for name, tensor in state.items()}
    return {name: tensor for name, tensor in state.items() if name.startswith(prefix)}


def _read_safetensors(path: Path, prefix: str) -> dict[str, Tensor]:
    try:
        with safe_open(path, "pt") as file:
            names = sorted(file.keys(), key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(9), name))
            wanted = [name for name in names if name.startswith(prefix)]
            return {name: file.get_tensor(name) for name in wanted or names}
    except SafetensorError as error:
        raise _damaged(path) from error


def _unpickle(path: Path) -> Any:
    try:
        # torch would hand a TorchScript archive to its script loader, which runs code.
        if zipfile.is_zipfile(path) and any(n.endswith("/constants.pkl") for n in _members(path)):
            raise _runs_code(path, "TorchScript")
        with warnings.catch_warnings(action="ignore"):
            return torch.load(path, "cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        if called := re.search(r"GLOBAL ([\w.]+)", str(error)):
            raise _runs_code(path, called[1]) from error
        raise _damaged(path) from error
    except (InputError, PermissionError):
        raise
    except Exception as error:  # a cut pickle fails in whatever way its last bytes suggest
        raise _damaged(path) from error


def _members(path: Path) -> list[str]:
    with zipfile.ZipFile(path) as archive:
        return archive.namelist()


def _unnest(content: Any) -> Any:
    if isinstance(content, dict) and not _is_state(content):
        return next((_unnest(content[key]) for key in NESTS if _is_filled(content.get(key))), content)
    return content


def _is_filled(content: Any) -> bool:
    return isinstance(content, dict) and bool(content)


def _is_state(content: Any) -> bool:
    return _is_filled(content) and all(
        isinstance(name, str) and isinstance(value, Tensor) for name, value in content.items()
    )


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is truncated, damaged or not a weights file. Copy or download it again.")


def _runs_code(path: Path, what: str) -> InputError:
    return InputError(
        f"{path} holds more than tensors ({what}), and loading it would run code. "
        "Save only the network's state_dict()."
    )


def load_strictly(network: nn.Module, tensors: Mapping[str, Tensor], complaint: str) -> None:
    needed = {name: tuple(tensor.shape) for name, tensor in network.state_dict().items()}
    found = {name: tuple(tensor.shape) for name, tensor in tensors.items()}
    for name in [*needed, *found]:
        if needed.get(name) != found.get(name) and not is_counter(name):
            raise InputError(
                f"{complaint}: {name} is {found.get(name, 'absent')} there "
                f"and {needed.get(name, 'absent')} in the network."
            )
    network.load_state_dict(tensors, strict=False)  # all but the counters were checked above


def is_counter(name: str) -> bool:
    """Batch norm's count of steps. No output depends on it, and older checkpoints lack it."""
    return name.endswith("num_batches_tracked")
