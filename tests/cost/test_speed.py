from types import SimpleNamespace

import pytest
import torch
from torch import nn

from helpers import CPU, Function, repeat_pixels
from srbench.cost import speed
from srbench.cost.complexity import count_macs, count_parameters
from srbench.cost.memory import peak_memory
from srbench.results.rows import SummaryRow, TimingRow

ROW = SummaryRow(
    method="net",
    dataset="photos",
    scale=4,
    protocol="standard",
    degradation="bicubic",
    images=1,
    seeds=1,
    fingerprint="",
    status="ok",
    precision="fp32",
)


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, queued=0.0)

    def synchronize(device):
        clock.now, clock.queued = clock.now + clock.queued, 0.0

    monkeypatch.setattr(speed, "time", SimpleNamespace(perf_counter=lambda: clock.now))
    monkeypatch.setattr(speed, "_calibration", lambda device: lambda seconds: 1.0)
    monkeypatch.setattr(speed, "synchronize", synchronize)
    return clock


def test_a_slow_first_call_is_ignored_and_queued_work_is_timed_whole(clock):
    shapes = []

    def network(lr):
        clock.queued += 0.25 if shapes else 60
        shapes.append(tuple(lr.shape))
        return repeat_pixels(lr)

    row = speed.measure_speed(Function(network), 4, CPU).add_to(ROW, with_batches=True)
    assert set(shapes) == {(1, 3, 180, 320), (1, 3, 64, 96)}
    assert (row.latency_ms, row.latency_iqr_ms, row.images_per_s) == (250, 0, 4)
    assert row.mpix_per_s == pytest.approx(4 * 1280 * 720 / 1e6)
    assert (row.batch, row.batch_images_per_s) == (None, None)


def test_samples_become_the_speed_columns_and_the_timing_rows():
    measured = speed.Speed(
        {1: [0.25, 0.25], 2: [0.25], 4: [1.0]}, {"calibration": [0.5]}, 10**6, 3.0, "A GPU"
    )
    row = measured.add_to(ROW, with_batches=True)
    assert (row.device, row.peak_memory_mb, row.batch, row.batch_images_per_s) == ("A GPU", 3.0, 2, 8)
    assert measured.add_to(ROW, with_batches=False).batch is None
    timings = measured.timing_rows("net")
    assert [timing.batch for timing in timings] == [1, 1, 2, 4, None]
    assert timings[0] == TimingRow(method="net", kind="forward", batch=1, seconds=0.25, device="A GPU")
    assert timings[-1] == TimingRow(method="net", kind="calibration", seconds=0.5, device="A GPU")


def test_peak_memory_counts_what_is_alive_at_once():
    lr = torch.zeros(1, 3, 100, 100)
    with torch.inference_mode():
        assert peak_memory(nn.Sequential(*(nn.Tanh() for _ in range(10))), lr) == 3 * lr.nbytes
        assert peak_memory(Function(lambda x: x.flatten()), lr) == lr.nbytes


def test_shared_parameters_count_once_and_their_macs_each_time():
    layer = nn.Conv2d(3, 3, 3, padding=1)
    assert count_parameters(nn.Sequential(layer, layer)) == 81 + 3
    assert count_macs(nn.Sequential(layer, layer), (10, 20)) == 2 * 81 * 200


def test_macs_include_attention_and_are_left_out_where_they_depend_on_the_data():
    attention = Function(lambda x: nn.functional.scaled_dot_product_attention(x, x, x))
    assert count_macs(attention, (10, 8)) == 3 * 2 * 10 * 10 * 8
    assert count_macs(Function(lambda x: x if x.mean() > 0 else -x), (10, 8)) is None
