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
WARM_UP_CALLS, WARM_UP_S = 2, 0.1
MIN_SAMPLES, MAX_SAMPLES, BUDGET_S = 5, 200, 1.0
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
        columns = {
            "latency_ms": 1000 * middle,
            "latency_iqr_ms": 1000 * (high - low),
            "images_per_s": self.images_per_s(1),
            "mpix_per_s": self.images_per_s(1) * self.output_pixels / 1e6,
            "peak_memory_mb": self.peak_memory_mb,
        }
        if len(self.samples) > 1:
            best = max(self.samples, key=self.images_per_s)
            columns |= {"batch": best, "batch_images_per_s": self.images_per_s(best)}
        return columns


def input_size(scale: int) -> tuple[int, int]:
    return round(OUTPUT_SIZE[0] / scale), round(OUTPUT_SIZE[1] / scale)


def measure_speed(network: nn.Module, scale: int, device: torch.device) -> Speed:
    height, width = input_size(scale)
    with isolated(device, seed=0), torch.inference_mode():
        lr = _noise(1, scale, device)
        check_output(network(lr), (1, 3, height * scale, width * scale))
        samples = {1: sample_latency(network, lr)}
        speed = Speed(samples, height * width * scale**2, peak_memory(network, lr) / 1e6)
        if device.type == "cuda":
            _grow_batch(speed, network, scale, device)
    return speed


def sample_latency(network: nn.Module, lr: Tensor) -> list[float]:
    def repeat(least: int, seconds: float) -> list[float]:
        samples: list[float] = []
        while len(samples) < least or (sum(samples) < seconds and len(samples) < MAX_SAMPLES):
            synchronize(lr.device)
            began = time.perf_counter()
            network(lr)
            synchronize(lr.device)
            samples.append(time.perf_counter() - began)
        return samples

    repeat(WARM_UP_CALLS, WARM_UP_S)
    return repeat(MIN_SAMPLES, BUDGET_S)


def _noise(batch: int, scale: int, device: torch.device) -> Tensor:
    return torch.rand(batch, *input_size(scale), 3, device=device).permute(0, 3, 1, 2)


def _grow_batch(speed: Speed, network: nn.Module, scale: int, device: torch.device) -> None:
    batch = 2
    while batch <= MAX_BATCH:
        try:
            speed.samples[batch] = sample_latency(network, _noise(batch, scale, device))
        except torch.OutOfMemoryError:
            break  # the last batch that fitted is the largest that a user could run
        if speed.images_per_s(batch) < SATURATION_GAIN * speed.images_per_s(batch // 2):
            break
        batch *= 2
    torch.cuda.empty_cache()
