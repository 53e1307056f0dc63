"""The older rules, for a method that has no identity in one of two runs.

Runs from release 0.3.0 and earlier store none, and neither does a method that failed to load. What else
run.json holds then has to stand in for it.
"""

from typing import Any

from srbench.results.measurements import Measurement
from srbench.results.records import MethodRecord


def records_agree(a: Measurement, b: Measurement) -> bool:
    """Whether nothing that both runs recorded tells the two methods apart."""
    for field in ("origin", "weights_sha256", "card", "spec"):
        if getattr(a.method, field) != getattr(b.method, field):
            return False
    sizes = [(a.summary.params, b.summary.params), (a.summary.macs, b.summary.macs)]
    return all(ours == theirs for ours, theirs in sizes if None not in (ours, theirs))


def record_says_what_ran(measurement: Measurement) -> bool:
    """False for a bare function, and for a folder of saved images, which may have been refilled."""
    if measurement.method.outputs_sha256 is not None:
        return False
    return bool(measurement.method.plugin or measurement.summary.params)


def describe_change(old: MethodRecord, new: MethodRecord) -> str:
    """What the gate says of a method, as words that follow its name."""
    before, after = _recorded_parts(old), _recorded_parts(new)
    changed = [part for part in before | after if before.get(part) != after.get(part)]
    return f"changed its {' and '.join(changed)}" if changed else "kept its weights and options"


def _recorded_parts(method: MethodRecord) -> dict[str, Any]:
    hashes = {"weights_sha256": method.weights_sha256, "outputs_sha256": method.outputs_sha256}
    parts = (method.card or {}) | hashes | {"options": method.spec}
    return {key.removesuffix("_sha256"): value for key, value in parts.items()}
