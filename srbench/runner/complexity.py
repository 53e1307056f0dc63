"""Parameter and MAC counts, taken from a network as it is defined."""

import logging
from copy import deepcopy

import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from srbench.devices import isolated
from srbench.errors import one_line

log = logging.getLogger(__name__)


def count_parameters(network: nn.Module) -> int:
    return sum(parameter.numel() for parameter in network.parameters())


def count_macs(network: nn.Module, size: tuple[int, int]) -> int | None:
    """Multiply-accumulates in convs, matrix products and attention. None where they cannot be counted."""
    try:
        # The meta device does no arithmetic, and on the CPU torch would count attention as 0.
        weightless = deepcopy(network).to("meta").eval()
        with FlopCounterMode(display=False) as counter, torch.no_grad(), isolated(torch.device("cpu"), 0):
            weightless(torch.empty(1, 3, *size, device="meta"))
    except Exception as error:
        log.debug("MACs were not counted: %s", one_line(error))
        return None
    return counter.get_total_flops() // 2
