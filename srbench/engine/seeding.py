"""Seeds every global random generator that a method's code may use."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from srbench.devices import isolated


@contextmanager
def seeded(device: torch.device, seed: int) -> Iterator[None]:
    """Like `isolated`, which covers torch, but for NumPy and `random` too. Their states are then restored."""
    numpy_state, python_state = np.random.get_state(), random.getstate()
    np.random.seed(seed % 2**32)
    random.seed(seed)
    try:
        with isolated(device, seed):
            yield
    finally:
        np.random.set_state(numpy_state)
        random.setstate(python_state)
