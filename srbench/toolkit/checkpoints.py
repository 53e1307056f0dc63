"""Reads checkpoints without running any code in them, and loads them only if every tensor fits."""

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

# The keys under which training code often stores the weights. The averaged (EMA) weights come first,
# since they are the ones that authors publish.
WEIGHTS_KEYS = (
    "params_ema",
    "params-ema",
    "params",
    "state_dict",
    "model_state_dict",
    "model",
    "net",
    "generator",
)
# What DataParallel and torch.compile put before every name.
WRAPPER_PREFIX = re.compile(r"^(module\.|_orig_mod\.)+")


def read_tensors(path: Path, prefix: str = "") -> dict[str, Tensor]:
    """Read a state dict from a safetensors or PyTorch file, without running any code in the file.

    Weights that are nested under a usual key, such as `params_ema` or `state_dict`, are found. The
    prefixes that DataParallel and torch.compile add to every name are removed.

    Args:
        path: A `.safetensors` file, or a file that `torch.save` wrote.
        prefix: Only tensors whose names start with this are returned.

    Returns:
        The tensors by name, on the CPU. They are in the file's order, except that a safetensors file has no
        order, so its tensors are sorted by name, with numbers compared by value.

    Raises:
        InputError: If the file is missing or damaged, holds no state dict, or would run code.

    Example:
        >>> from pathlib import Path
        >>> import torch
        >>> from srbench.toolkit import read_tensors
        >>> torch.save({"params": torch.nn.Conv2d(3, 8, 3).state_dict()}, "checkpoint.pth")
        >>> list(read_tensors(Path("checkpoint.pth")))
        ['weight', 'bias']
    """
    if not path.is_file():
        raise InputError(f"There is no weights file at {path}. Check the path.")
    if path.suffix == ".safetensors":
        state = _read_safetensors(path, prefix)
    else:
        state = _find_state_dict(_read_pickle(path))
    if not _is_state_dict(state):
        raise _no_state_dict(path, state)
    if all(WRAPPER_PREFIX.match(name) for name in state):
        state = {WRAPPER_PREFIX.sub("", name): tensor for name, tensor in state.items()}
    return {name: tensor for name, tensor in state.items() if name.startswith(prefix)}


def load_strictly(network: nn.Module, tensors: Mapping[str, Tensor], complaint: str) -> None:
    """Load tensors into a network, provided that the names and shapes on both sides match.

    Batch norm's step counters are exempt: no output depends on them, and older checkpoints lack them.

    Args:
        network: The module to load into.
        tensors: A state dict, such as `read_tensors` returns.
        complaint: How the error message begins, such as "ours.pth does not fit the network".

    Returns:
        Nothing. The network is changed in place.

    Raises:
        InputError: If a tensor is missing, left over or of another shape. It names the first such tensor.

    Example:
        >>> import torch
        >>> from srbench.toolkit import load_strictly
        >>> network = torch.nn.PReLU()
        >>> load_strictly(network, {"weight": torch.tensor([0.5])}, "The weights do not fit")
        >>> network.weight.item()
        0.5
    """
    needed = {name: tuple(tensor.shape) for name, tensor in network.state_dict().items()}
    found = {name: tuple(tensor.shape) for name, tensor in tensors.items()}
    for name in [*needed, *found]:
        if needed.get(name) != found.get(name) and not is_batch_norm_counter(name):
            raise InputError(
                f"{complaint}: {name} is {found.get(name, 'absent')} in the weights "
                f"and {needed.get(name, 'absent')} in the network."
            )
    network.load_state_dict(tensors, strict=False)  # everything but the counters was checked above


def is_batch_norm_counter(name: str) -> bool:
    return name.endswith("num_batches_tracked")


def _read_safetensors(path: Path, prefix: str) -> dict[str, Tensor]:
    try:
        with safe_open(path, "pt") as file:
            names = sorted(file.keys(), key=_with_padded_numbers)
            wanted = [name for name in names if name.startswith(prefix)]
            # If no name matches, a wrapper's prefix may be in the way, so everything is read.
            return {name: file.get_tensor(name) for name in wanted or names}
    except SafetensorError as error:
        raise _damaged(path) from error


def _with_padded_numbers(name: str) -> str:
    """A sort key that puts `body.2` before `body.10`."""
    return re.sub(r"\d+", lambda number: number[0].zfill(9), name)


def _read_pickle(path: Path) -> Any:
    try:
        # torch.load would hand such an archive to the TorchScript loader, which runs code.
        if _is_torchscript(path):
            raise _would_run_code(path, "TorchScript")
        with warnings.catch_warnings(action="ignore"):
            return torch.load(path, "cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        if refused_global := re.search(r"GLOBAL ([\w.]+)", str(error)):
            raise _would_run_code(path, refused_global[1]) from error
        raise _damaged(path) from error
    except (InputError, PermissionError):
        raise
    except Exception as error:  # a truncated pickle can raise almost any exception
        raise _damaged(path) from error


def _is_torchscript(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return any(name.endswith("/constants.pkl") for name in archive.namelist())


def _find_state_dict(content: Any) -> Any:
    """Descends through the usual keys of a training checkpoint, as far as there are any."""
    if isinstance(content, dict) and not _is_state_dict(content):
        for key in WEIGHTS_KEYS:
            if _is_nonempty_dict(content.get(key)):
                return _find_state_dict(content[key])
    return content


def _is_nonempty_dict(content: Any) -> bool:
    return isinstance(content, dict) and bool(content)


def _is_state_dict(content: Any) -> bool:
    if not _is_nonempty_dict(content):
        return False
    return all(isinstance(name, str) and isinstance(value, Tensor) for name, value in content.items())


def _no_state_dict(path: Path, content: Any) -> InputError:
    hint = ""
    if isinstance(content, dict):
        first_keys = [str(key) for key in list(content)[:6]]
        hint = f" (it has {', '.join(first_keys)})"
    return InputError(f"{path} does not hold named tensors{hint}. Save the network's state_dict().")


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is truncated, damaged or not a weights file. Copy or download it again.")


def _would_run_code(path: Path, culprit: str) -> InputError:
    return InputError(
        f"{path} holds more than tensors ({culprit}), and loading it would run code. "
        "Save only the network's state_dict()."
    )
