"""Times a forward pass on one fixed input, the same for every method."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from statistics import median, quantiles

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from srbench.cost.memory import is_compiled, peak_memory
from srbench.devices import device_name, isolated, synchronize
from srbench.images.output_checks import check_output
from srbench.results.rows import SummaryRow, TimingRow

# The height and width of the timed output. Names that end in _S are in seconds.
OUTPUT_SIZE = (720, 1280)
WARM_UP_S = 0.1
# Sampling goes on until BUDGET_S is used up, within these limits on the number of samples.
BUDGET_S = 1.0
MIN_SAMPLES = 5
MAX_SAMPLES = 200
# A pass that takes longer than SLOW_S averages out its own noise, so it needs no warm-up and fewer samples.
SLOW_S = 3.0
SLOW_SAMPLES = 3
# The calibration after each sample lasts about as long as the sample did, up to this limit.
MAX_CALIBRATION_S = 0.1
ONE_THREAD_OUTPUT_SIZE = (256, 384)
ONE_THREAD_SAMPLES = 9
# Long enough for each sample to span several of the operating system's time slices.
ONE_THREAD_SAMPLE_S = 0.05
GLIBC_BLOCK_BYTES = 31 << 20
MAX_BATCH = 256
# The GPU counts as saturated once doubling the batch multiplies the throughput by less than this.
SATURATION_GAIN = 1.05


@dataclass(frozen=True)
class Speed:
    """The timings and the peak memory of one method."""

    samples: dict[int, list[float]]
    """The seconds that each call took, by batch size. Batches larger than 1 are timed only on a GPU."""
    control_samples: dict[str, list[float]]
    """Calibration and one-thread samples, by kind. They tell a slower method from a busier machine."""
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
        for kind, samples in self.control_samples.items():
            rows.extend(row(kind=kind, seconds=seconds) for seconds in samples)
        return rows


def input_size(scale: int) -> tuple[int, int]:
    """The height and width of the timed input."""
    return round(OUTPUT_SIZE[0] / scale), round(OUTPUT_SIZE[1] / scale)


def measure_speed(
    network: nn.Module, scale: int, device: torch.device, show: Callable[[float], None] = lambda share: None
) -> Speed:
    """Times the network. `show` is called after each sample with the finished share of the work."""
    with isolated(device, seed=0), torch.inference_mode():
        # Once glibc has freed a large block, it keeps smaller blocks for reuse, which is faster.
        # Freeing one here puts every method in that state, whichever method ran before it.
        torch.empty(GLIBC_BLOCK_BYTES, dtype=torch.uint8)
        lr = _random_input(1, scale, device)
        calibrate = _calibration(device)
        calibrations = []

        def after_sample(seconds: float, share: float) -> None:
            calibrations.append(calibrate(min(seconds, MAX_CALIBRATION_S)))
            show(share)

        samples, peak_bytes = _sample_latency(network, lr, scale, after_sample)
        speed = Speed(
            samples={1: samples},
            control_samples={"calibration": calibrations},
            output_pixels=lr[0, 0].numel() * scale**2,
            peak_memory_mb=peak_bytes / 1e6,
            device=device_name(device),
        )
        if device.type == "cuda":
            _add_larger_batches(speed, network, scale, device)
        elif not is_compiled(network):  # a compiled network would be compiled again for these samples
            speed.control_samples.update(_one_thread_samples(network, scale, calibrate))
    return speed


def _sample_latency(
    network: nn.Module, lr: Tensor, scale: int, after_sample: Callable[[float, float], None]
) -> tuple[list[float], int]:
    """Returns the seconds that each call took, and the peak memory in bytes."""
    forward = partial(network, lr)
    check_output(forward(), input_size(scale), scale, batch=len(lr))
    began = time.perf_counter()
    peak_bytes = peak_memory(network, lr)
    if time.perf_counter() - began < SLOW_S:
        _mean_seconds(forward, WARM_UP_S, lr.device)
    samples: list[float] = []
    share = 0.0
    while share < 1:
        samples.append(_mean_seconds(forward, 0, lr.device))
        share = _finished_share(samples)
        after_sample(samples[-1], share)
    return samples, peak_bytes


def _finished_share(samples: list[float]) -> float:
    """Reaches 1 once there are enough samples, and either the time or the sample limit is used up."""
    min_samples = SLOW_SAMPLES if min(samples) > SLOW_S else MIN_SAMPLES
    share_of_limit = max(sum(samples) / BUDGET_S, len(samples) / MAX_SAMPLES)
    return min(len(samples) / min_samples, share_of_limit)


def _one_thread_samples(
    network: nn.Module, scale: int, calibrate: Callable[[float], float]
) -> dict[str, list[float]]:
    """Times a small input on one thread. A busy CPU slows one thread evenly, which calibration corrects."""
    torch.set_num_threads(1)  # `isolated` restores it
    height, width = (side // scale for side in ONE_THREAD_OUTPUT_SIZE)
    lr = torch.rand(1, height, width, 3).permute(0, 3, 1, 2)
    try:
        network(lr)
    except Exception:  # the network takes one size only, so the gate will use its forward samples
        return {}
    samples: list[float] = []
    calibrations = []
    wanted = ONE_THREAD_SAMPLES
    while len(samples) < wanted:
        samples.append(_mean_seconds(partial(network, lr), ONE_THREAD_SAMPLE_S, lr.device))
        calibration_s = min(max(samples[-1], ONE_THREAD_SAMPLE_S), MAX_CALIBRATION_S)
        calibrations.append(calibrate(calibration_s))
        if samples[0] > SLOW_S:
            wanted = SLOW_SAMPLES
    return {"one-thread": samples, "one-thread calibration": calibrations}


def _mean_seconds(work: Callable[[], object], at_least_s: float, device: torch.device) -> float:
    """The mean time of a call to `work`. It is called at least once, and until `at_least_s` has passed."""
    synchronize(device)
    calls = 0
    elapsed = 0.0
    began = time.perf_counter()
    while not calls or elapsed < at_least_s:
        work()
        synchronize(device)
        calls += 1
        elapsed = time.perf_counter() - began
    return elapsed / calls


def _calibration(device: torch.device) -> Callable[[float], float]:
    """Returns a function that times one small convolution, for at least the given number of seconds.

    This shows how fast the machine is at the moment. Never change it: stored runs are compared through it.
    """
    features = torch.rand(1, 180, 320, 16, device=device).permute(0, 3, 1, 2)
    weight = torch.rand(16, 3, 3, 16, device=device).permute(0, 3, 1, 2)
    calibrate = partial(_mean_seconds, lambda: F.conv2d(features, weight, padding=1).relu_(), device=device)
    calibrate(0)  # to warm up
    return calibrate


def _random_input(batch: int, scale: int, device: torch.device) -> Tensor:
    return torch.rand(batch, *input_size(scale), 3, device=device).permute(0, 3, 1, 2)


def _add_larger_batches(speed: Speed, network: nn.Module, scale: int, device: torch.device) -> None:
    """Doubles the batch until the GPU is saturated, and adds the samples to `speed`."""
    batch = 2
    while batch <= MAX_BATCH:
        try:
            speed.samples[batch], _ = _sample_latency(
                network, _random_input(batch, scale, device), scale, lambda *_: None
            )
        except Exception:
            break  # out of memory, or the network takes no batches: the previous size is the largest
        if speed.images_per_s(batch) < SATURATION_GAIN * speed.images_per_s(batch // 2):
            break
        batch *= 2
    torch.cuda.empty_cache()
