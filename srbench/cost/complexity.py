"""Counts a network's parameters and multiply-accumulates (MACs), as it is defined and before any rewrite."""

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
    """The MACs of convolutions, matrix products and attention. None if they cannot be counted."""
    try:
        # The meta device tracks shapes and does no arithmetic, so counting is quick.
        weightless = copy_module(network).to("meta").eval()
        with (
            FlopCounterMode(display=False) as counter,
            torch.no_grad(),
            sdpa_kernel(SDPBackend.MATH),  # fused attention would count as 0
            isolated(torch.device("cpu"), 0),
        ):
            weightless(torch.empty(1, 3, *size, device="meta"))
    except Exception as error:
        log.debug("MACs were not counted: %s", one_line(error))
        return None
    return counter.get_total_flops() // 2
