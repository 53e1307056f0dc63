"""Times a forward pass on one fixed input, the same for every method."""

import time
from dataclasses import dataclass
from statistics import median, quantiles

import torch
from torch import Tensor, nn

from srbench.devices import isolated, synchronize
from srbench.runner.job import check_output
from srbench.runner.memory import peak_memory

OUTPUT_SIZE = (720, 1280)
WARM_UP_CALLS, WARM_UP_S = 1, 0.1
MIN_SAMPLES, MAX_SAMPLES, BUDGET_S = 5, 200, 1.0
GLIBC_BLOCK_BYTES = 31 << 20
MAX_BATCH = 256
# A batch saturates the GPU once doubling it gains less than this.
SATURATION_GAIN = 1.05


@dataclass(frozen=True)
class Speed:
    samples: dict[int, list[float]]
    """Seconds for each call, by batch size. Only a GPU is tried beyond 1."""
    output_pixels: int
    peak_memory_mb: float

    def images_per_s(self, batch: int) -> float:
        return batch / median(self.samples[batch])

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


def input_size(scale: int) -> tuple[int, int]:
    return round(OUTPUT_SIZE[0] / scale), round(OUTPUT_SIZE[1] / scale)


def measure_speed(network: nn.Module, scale: int, device: torch.device) -> Speed:
    with isolated(device, seed=0), torch.inference_mode():
        # Once glibc has freed a large block it keeps smaller ones for reuse. This gives every method
        # that state, whichever ran before it.
        torch.empty(GLIBC_BLOCK_BYTES, dtype=torch.uint8)
        lr = _noise(1, scale, device)
        samples = {1: _sample_latency(network, lr, scale)}
        speed = Speed(samples, lr[0, 0].numel() * scale**2, peak_memory(network, lr) / 1e6)
        if device.type == "cuda":
            _grow_batch(speed, network, scale, device)
    return speed


def _sample_latency(network: nn.Module, lr: Tensor, scale: int) -> list[float]:
    def repeat(least: int, seconds: float) -> list[float]:
        samples: list[float] = []
        while len(samples) < least or (sum(samples) < seconds and len(samples) < MAX_SAMPLES):
            synchronize(lr.device)
            began = time.perf_counter()
            network(lr)
            synchronize(lr.device)
            samples.append(time.perf_counter() - began)
        return samples

    check_output(network(lr), input_size(scale), scale, batch=len(lr))
    repeat(WARM_UP_CALLS, WARM_UP_S)
    return repeat(MIN_SAMPLES, BUDGET_S)


def _noise(batch: int, scale: int, device: torch.device) -> Tensor:
    return torch.rand(batch, *input_size(scale), 3, device=device).permute(0, 3, 1, 2)


def _grow_batch(speed: Speed, network: nn.Module, scale: int, device: torch.device) -> None:
    batch = 2
    while batch <= MAX_BATCH:
        try:
            speed.samples[batch] = _sample_latency(network, _noise(batch, scale, device), scale)
        except Exception:
            break  # out of memory, or a network that takes no batches: the last size is the largest usable
        if speed.images_per_s(batch) < SATURATION_GAIN * speed.images_per_s(batch // 2):
            break
        batch *= 2
    torch.cuda.empty_cache()
