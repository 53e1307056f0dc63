"""Checks what a method costs: its parameters and its speed."""

from srbench.gate.check import Check, passed_if
from srbench.gate.slowdown import TimingSamples, slowdown
from srbench.gate.thresholds import Thresholds
from srbench.results.measurements import Measurement, TimingSetup


def check_parameters(base: Measurement, new: Measurement, thresholds: Thresholds) -> Check:
    subject = base.summary.method, "", "parameters"
    before, after = base.summary.params, new.summary.params
    if before is None or after is None:
        return Check(*subject, "skipped", "they cannot be counted")
    status = passed_if(after <= before * (1 + thresholds.param_growth))
    return Check(*subject, status, f"{before:,} to {after:,}", before, after)


def check_speed(
    base: Measurement,
    new: Measurement,
    base_samples: TimingSamples | None,
    new_samples: TimingSamples | None,
    thresholds: Thresholds,
) -> Check:
    subject = base.summary.method, "", "speed"
    if not thresholds.speed:
        return Check(*subject, "skipped", "it is turned off")
    if not base_samples:
        return Check(*subject, "skipped", "the baseline has no calibrated timings")
    if not new_samples:
        return Check(*subject, "skipped", "the new run has no calibrated timings")
    if base.timing_setup() != new.timing_setup():
        return Check(*subject, "skipped", _describe_other_hardware(base.timing_setup(), new.timing_setup()))

    found = slowdown(base_samples, new_samples)
    before, after = base.summary.latency_ms, new.summary.latency_ms
    detail = f"{found.factor:.2f} times as long under equal load (limit {thresholds.slowdown:g})"
    if before is not None and after is not None:
        detail += f"; measured {before:,.1f} ms, then {after:,.1f}"
    if found.factor > thresholds.slowdown and not found.significant:
        detail = f"it may be slower, but the timings scatter too much: {detail}"
        return Check(*subject, "skipped", detail, before, after)
    return Check(*subject, passed_if(found.factor <= thresholds.slowdown), detail, before, after)


def _describe_other_hardware(base: TimingSetup, new: TimingSetup) -> str:
    before, after = (f"{setup.device}, {setup.mode}" for setup in (base, new))
    if before == after:
        after = "another processor of that name"
    return f"the hardware differs ({before}; then {after})"
