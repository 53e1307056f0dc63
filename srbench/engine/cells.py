"""A cell is one method on one data set. This gathers its measurements, and makes its summary row."""

import logging
import math
from dataclasses import dataclass, field
from statistics import fmean

from srbench.datasets.imageset import ImageSet
from srbench.devices import is_out_of_memory
from srbench.engine.job import Output
from srbench.engine.plan import Plan
from srbench.errors import one_line
from srbench.metrics.protocols import PROTOCOLS
from srbench.results.tables import Row, Rows

log = logging.getLogger(__name__)


@dataclass
class Cell:
    plan: Plan
    method: str
    image_set: ImageSet
    error: str
    rows: Rows = field(default_factory=Rows)
    fits: list[tuple[float, float, float]] = field(default_factory=list)
    """For each timed fit: its seconds, those with the forward pass, and the output's megapixels."""
    reused: int = 0
    """How many outputs came from the cache."""

    def key(self, image: str, seed: int) -> Row:
        return {"method": self.method, "dataset": self.image_set.name, "image": image, "seed": seed}

    def add(self, key: Row, output: Output, scores: dict[str, float]) -> None:
        for name in (name for name, score in scores.items() if math.isinf(score)):
            log.warning("%s on %s: %s is infinite, and so is its mean.", self.method, subject_of(key), name)
        self.reused += output.reused
        self.rows.images.append(key | scores)
        self.rows.curves += [key | {"step": step, "loss": term, "value": v} for step, term, v in output.curve]
        if self.plan.is_zero_shot(self.method) and self.plan.settings.speed:
            self.rows.timings.append(key | {"kind": "fit", "seconds": output.fit_s, "device": output.device})
            self.fits.append((output.fit_s, output.fit_s + output.forward_s, output.pixels.size / 3e6))

    def summary(self, facts: Row, speed: Row) -> Row:
        """A failed cell gets no score and no speed."""
        settings, error = self.plan.settings, self.error or speed.get("error")
        row = {
            "method": self.method,
            "dataset": self.image_set.name,
            "scale": settings.scale,
            "protocol": settings.protocol,
            "degradation": self.image_set.degradation,
            "images": len(self.image_set.images),
            "status": "failed" if error else "ok",
            "precision": settings.precision,
            "seeds": len(settings.seeds),
            "fingerprint": self.image_set.fingerprint(settings.protocol),
            "tile": None if self.method in self.plan.saved else settings.tile,
            **facts,
        }
        if error:
            return row | {"error": error}
        mean, metrics = PROTOCOLS[settings.protocol].mean, self.plan.bench.scorers
        row |= speed | {name: mean(name, [each[name] for each in self.rows.images]) for name in metrics}
        if self.fits:
            # A user pays for the fit on every image, so the throughput includes it.
            fit_s, whole_s, mpix = map(fmean, zip(*self.fits, strict=True))
            row |= {"fit_s": fit_s, "images_per_s": 1 / whole_s, "mpix_per_s": mpix / whole_s}
            row["fit_device"] = " and ".join(sorted({timing["device"] for timing in self.rows.timings}))
        return row


def subject_of(key: Row) -> str:
    return f"{key['dataset']}/{key['image']}"


def report_failure(method: str, subject: str, error: Exception) -> str:
    cause = one_line(error) + (" (a smaller --tile needs less)" if is_out_of_memory(error) else "")
    log.error("%s failed on %s: %s", method, subject, cause, exc_info=error)
    return f"{subject}: {cause}"
