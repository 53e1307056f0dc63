"""A method that is one fixed network."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

import torch
from torch import Tensor, nn

from srbench.cache.code import CodeHashes, digest
from srbench.cache.tensors import state_hash
from srbench.conventions import Conventions
from srbench.cost.complexity import count_macs, count_parameters
from srbench.cost.speed import Speed, input_size, measure_speed
from srbench.devices import place
from srbench.engine.kinds.base import ImageJob, LoadedMethod, OnProgress, OnStep, Output
from srbench.engine.probe import probe_upscaler
from srbench.engine.request import Settings
from srbench.engine.seeding import seeded
from srbench.engine.wrappers import AtPrecision, Checked, Compiled
from srbench.errors import InputError
from srbench.hookspecs import Model, Pixels
from srbench.images.tensors import quantize, to_pixels, to_tensor
from srbench.results.identity import Identity, Probe
from srbench.results.rows import SummaryRow
from srbench.specs import MethodSpec
from srbench.toolkit.adapter import copy_module
from srbench.toolkit.refine import BackProjected, Ensemble, Tiled


class Network(LoadedMethod):
    def __init__(self, spec: MethodSpec, model: Model, settings: Settings, device: torch.device) -> None:
        super().__init__(spec, model, settings)
        self.device = device
        if model.opaque and (settings.compile or settings.precision != "fp32"):
            raise InputError(
                f"--precision and --compile need an nn.Module, and {spec.name} is not one. "
                "Score it in a run without them."
            )
        place(model.scored_network, device).eval()

    def produce(self, job: ImageJob, on_step: OnStep = lambda step: None) -> Output:
        with seeded(self.device, job.seed):
            sr = self._upscale(self._network, job.lr)
        return Output(to_pixels(quantize(sr)))

    def identify(self, plugin_code: CodeHashes | None, *, for_other_devices: bool) -> Identity:
        stated = self._stated_identity(plugin_code)
        identity = replace(stated, weights=digest([stated.weights, state_hash(self.model.network)]))
        probe = self._probe(seed=0)
        if for_other_devices and probe != self._probe(seed=1):
            return identity  # it draws random numbers, and another type of device would draw other ones
        return replace(identity, probe=probe, complete=probe is not None)

    def add_facts(self, row: SummaryRow) -> SummaryRow:
        row = replace(super().add_facts(row), tile=self.settings.tile)
        if self.model.opaque:
            return row
        return replace(row, params=count_parameters(self.model.network), macs=self._macs)

    def measure_speed(self, on_progress: OnProgress) -> Speed:
        if self.settings.compile:
            # Scoring compiled it for inputs of any size, and those kernels are slower.
            torch.compiler.reset()
        network = self._with_extras(self._in_tiles(self._network))
        return measure_speed(network, self.settings.scale, self.device, on_progress)

    def add_speed(self, row: SummaryRow, speed: Speed) -> SummaryRow:
        # The batched figures leave out a fit, so they would flatter a method that has one.
        row = speed.add_to(row, with_batches=not self.fits_each_image)
        return replace(row, peak_memory_mb=None) if self.model.opaque else row

    @cached_property
    def _network(self) -> nn.Module:
        """The one module that is both scored and timed."""
        return self._as_requested(self.model.scored_network)

    @cached_property
    def _macs(self) -> int | None:
        return count_macs(self._with_extras(self.model.network), input_size(self.settings.scale))

    def _upscale(self, network: nn.Module, lr: Pixels) -> Tensor:
        has_range_option = isinstance(self.spec.options, Conventions)
        checked = Checked(network, self.settings.scale, has_range_option=has_range_option)
        with torch.inference_mode():
            return self._with_extras(self._in_tiles(checked))(to_tensor(lr, self.device))

    def _as_requested(self, network: nn.Module) -> nn.Module:
        """Applies --compile and --precision."""
        if self.settings.compile:
            network = Compiled(network)
        if self.settings.precision != "fp32":
            network = AtPrecision(network, self.settings.precision)
        return network

    def _in_tiles(self, network: nn.Module) -> nn.Module:
        settings = self.settings
        if settings.tile:
            return Tiled(network, settings.scale, settings.tile, settings.tile_overlap)
        return network

    def _with_extras(self, network: nn.Module) -> nn.Module:
        """Applies the options `ensemble` and `backproject`."""
        if self.spec.common.ensemble > 1:
            network = Ensemble(network)
        if self.spec.common.backproject:
            network = BackProjected(network, self.spec.common.backproject)
        return network

    def _probe(self, seed: int) -> Probe | None:
        """The bare network runs in fp32, so that its identity does not depend on the run's settings."""
        return probe_upscaler(self.spec.name, partial(self._probe_output, seed=seed), self.settings.scale)

    def _probe_output(self, lr: Pixels, seed: int) -> Tensor:
        network: Callable[[Tensor], Tensor] = self.model.scored_network
        # Some networks set themselves up for the first size that they see, so a copy takes the probe.
        if not self.model.opaque:
            with suppress(Exception):  # a module that holds a lock or an open file cannot be copied
                network = copy_module(self.model.scored_network)
        with seeded(self.device, seed), torch.inference_mode():
            return network(to_tensor(lr, self.device))
