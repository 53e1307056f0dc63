"""Parameter and MAC counts, taken from a network as it is defined."""

import logging

import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from srbench.devices import isolated
from srbench.errors import one_line
from srbench.toolkit.adapter import copy_module

log = logging.getLogger(__name__)


def count_parameters(network: nn.Module) -> int:
    return sum(parameter.numel() for parameter in network.parameters())


def count_macs(network: nn.Module, size: tuple[int, int]) -> int | None:
    """Multiply-accumulates in convs, matrix products and attention. None where they cannot be counted."""
    try:
        # The meta device does no arithmetic, and fused attention would count as 0.
        weightless = copy_module(network).to("meta").eval()
        with (
            FlopCounterMode(display=False) as counter,
            torch.no_grad(),
            sdpa_kernel(SDPBackend.MATH),
            isolated(torch.device("cpu"), 0),
        ):
            weightless(torch.empty(1, 3, *size, device="meta"))
    except Exception as error:
        log.debug("MACs were not counted: %s", one_line(error))
        return None
    return counter.get_total_flops() // 2
