"""Times a forward pass on one fixed input, the same for every method."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from statistics import median, quantiles
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from srbench.cost.memory import is_compiled, peak_memory
from srbench.devices import device_name, isolated, synchronize
from srbench.images.output_checks import check_output
from srbench.results.rows import SummaryRow, TimingRow

OUTPUT_SIZE = (720, 1280)
WARM_UP_S = 0.1
MIN_SAMPLES, MAX_SAMPLES, BUDGET_S = 5, 200, 1.0
# A pass that takes seconds averages its own noise, and needs no long warm-up.
SLOW_S, SLOW_SAMPLES = 3.0, 3
# The calibration after each sample lasts about as long as the sample did, up to this.
MAX_CALIBRATION_S = 0.1
ONE_THREAD_OUTPUT_SIZE = (256, 384)
# Each sample spans several of the scheduler's time slices.
ONE_THREAD_SAMPLES, ONE_THREAD_SAMPLE_S = 9, 0.05
GLIBC_BLOCK_BYTES = 31 << 20
MAX_BATCH = 256
# A batch saturates the GPU once doubling it gains less than this.
SATURATION_GAIN = 1.05


@dataclass(frozen=True)
class Speed:
    samples: dict[int, list[float]]
    """Seconds for each call, by batch size. Only a GPU is tried beyond 1."""
    for_the_gate: dict[str, list[float]]
    """The other kinds of sample, which tell a slower method from a busier machine."""
    output_pixels: int
    peak_memory_mb: float
    device: str

    def images_per_s(self, batch: int) -> float:
        return batch / median(self.samples[batch])

    def add_to(self, row: SummaryRow, *, with_batches: bool) -> SummaryRow:
        """Returns the row with its speed columns filled.

        The two batch columns are filled only if `with_batches` is set and larger batches were timed.
        """
        lower_quartile, middle, upper_quartile = quantiles(self.samples[1], method="inclusive")
        row = replace(
            row,
            device=self.device,
            latency_ms=1000 * middle,
            latency_iqr_ms=1000 * (upper_quartile - lower_quartile),
            images_per_s=self.images_per_s(1),
            mpix_per_s=self.images_per_s(1) * self.output_pixels / 1e6,
            peak_memory_mb=self.peak_memory_mb,
        )
        if with_batches and len(self.samples) > 1:
            best_batch = max(self.samples, key=self.images_per_s)
            row = replace(row, batch=best_batch, batch_images_per_s=self.images_per_s(best_batch))
        return row

    def timing_rows(self, method: str) -> list[TimingRow]:
        """One row of timings.csv for each sample."""
        row = partial(TimingRow, method=method, device=self.device)
        rows: list[TimingRow] = []
        for batch, samples in self.samples.items():
            rows.extend(row(kind="forward", batch=batch, seconds=seconds) for seconds in samples)
        for kind, samples in self.for_the_gate.items():
            rows.extend(row(kind=kind, seconds=seconds) for seconds in samples)
        return rows

    def columns(self) -> dict[str, float]:
        low, middle, high = quantiles(self.samples[1], method="inclusive")
        return {
            "latency_ms": 1000 * middle,
            "latency_iqr_ms": 1000 * (high - low),
            "images_per_s": self.images_per_s(1),
            "mpix_per_s": self.images_per_s(1) * self.output_pixels / 1e6,
            "peak_memory_mb": self.peak_memory_mb,
        }

    def batch_columns(self) -> dict[str, float]:
        best = max(self.samples, key=self.images_per_s)
        return {"batch": best, "batch_images_per_s": self.images_per_s(best)} if len(self.samples) > 1 else {}

    def timings(self) -> list[dict[str, Any]]:
        return [
            {"kind": "forward", "batch": batch, "seconds": seconds}
            for batch, samples in self.samples.items()
            for seconds in samples
        ] + [
            {"kind": kind, "seconds": seconds} for kind, each in self.for_the_gate.items() for seconds in each
        ]


def input_size(scale: int) -> tuple[int, int]:
    return round(OUTPUT_SIZE[0] / scale), round(OUTPUT_SIZE[1] / scale)


def measure_speed(
    network: nn.Module, scale: int, device: torch.device, show: Callable[[float], None] = lambda share: None
) -> Speed:
    with isolated(device, seed=0), torch.inference_mode():
        # Once glibc has freed a large block it keeps smaller ones for reuse. This gives every method
        # that state, whichever ran before it.
        torch.empty(GLIBC_BLOCK_BYTES, dtype=torch.uint8)
        lr, calibrate, calibrations = _noise(1, scale, device), _calibration(device), []

        def after_sample(seconds: float, share: float) -> None:
            calibrations.append(calibrate(min(seconds, MAX_CALIBRATION_S)))
            show(share)

        samples, peak = _sample_latency(network, lr, scale, after_sample)
        speed = Speed(
            {1: samples},
            {"calibration": calibrations},
            lr[0, 0].numel() * scale**2,
            peak / 1e6,
            device_name(device),
        )
        if device.type == "cuda":
            _grow_batch(speed, network, scale, device)
        elif not is_compiled(network):  # which would compile it again
            speed.for_the_gate.update(_one_thread_samples(network, scale, calibrate))
    return speed


def _sample_latency(
    network: nn.Module, lr: Tensor, scale: int, after_sample: Callable[[float, float], None]
) -> tuple[list[float], int]:
    """The seconds that each call took, and the peak memory in bytes."""
    forward = partial(network, lr)
    check_output(forward(), input_size(scale), scale, batch=len(lr))
    began = time.perf_counter()
    peak = peak_memory(network, lr)
    if time.perf_counter() - began < SLOW_S:
        _mean_seconds(forward, WARM_UP_S, lr.device)
    samples: list[float] = []
    share = 0.0
    while share < 1:
        samples.append(_mean_seconds(forward, 0, lr.device))
        least = SLOW_SAMPLES if min(samples) > SLOW_S else MIN_SAMPLES
        share = min(len(samples) / least, max(sum(samples) / BUDGET_S, len(samples) / MAX_SAMPLES))
        after_sample(samples[-1], share)
    return samples, peak


def _one_thread_samples(
    network: nn.Module, scale: int, calibrate: Callable[[float], float]
) -> dict[str, list[float]]:
    """A busy CPU slows one thread evenly, which the calibration can follow."""
    torch.set_num_threads(1)  # until `isolated` ends
    lr = torch.rand(1, *(side // scale for side in ONE_THREAD_OUTPUT_SIZE), 3).permute(0, 3, 1, 2)
    try:
        network(lr)
    except Exception:  # a network for one size only is judged by its forward samples
        return {}
    samples: list[float] = []
    calibrations = []
    while len(samples) < (SLOW_SAMPLES if samples and samples[0] > SLOW_S else ONE_THREAD_SAMPLES):
        samples.append(_mean_seconds(partial(network, lr), ONE_THREAD_SAMPLE_S, lr.device))
        calibrations.append(calibrate(min(max(samples[-1], ONE_THREAD_SAMPLE_S), MAX_CALIBRATION_S)))
    return {"one-thread": samples, "one-thread calibration": calibrations}


def _mean_seconds(work: Callable[[], object], at_least_s: float, device: torch.device) -> float:
    """Calls `work` once, or until the time is used up."""
    synchronize(device)
    began, calls, elapsed = time.perf_counter(), 0, 0.0
    while not calls or elapsed < at_least_s:
        work()
        synchronize(device)
        calls, elapsed = calls + 1, time.perf_counter() - began
    return elapsed / calls


def _calibration(device: torch.device) -> Callable[[float], float]:
    """One small network layer. Stored runs are compared by it, so it never changes."""
    features = torch.rand(1, 180, 320, 16, device=device).permute(0, 3, 1, 2)
    weight = torch.rand(16, 3, 3, 16, device=device).permute(0, 3, 1, 2)
    timed = partial(_mean_seconds, lambda: F.conv2d(features, weight, padding=1).relu_(), device=device)
    timed(0)
    return timed


def _noise(batch: int, scale: int, device: torch.device) -> Tensor:
    return torch.rand(batch, *input_size(scale), 3, device=device).permute(0, 3, 1, 2)


def _grow_batch(speed: Speed, network: nn.Module, scale: int, device: torch.device) -> None:
    batch = 2
    while batch <= MAX_BATCH:
        try:
            speed.samples[batch], _ = _sample_latency(
                network, _noise(batch, scale, device), scale, lambda *_: None
            )
        except Exception:
            break  # out of memory, or a network that takes no batches: the last size is the largest usable
        if speed.images_per_s(batch) < SATURATION_GAIN * speed.images_per_s(batch // 2):
            break
        batch *= 2
    torch.cuda.empty_cache()
