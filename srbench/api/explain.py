"""`srbench.explain`: one method's scores under every protocol and each usual mistake."""

from __future__ import annotations

import logging
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import pandas as pd

from srbench.datasets.imageset import ImageFile
from srbench.engine.plan import Plan, make_plan
from srbench.engine.request import AnyMethod, Settings, resolve
from srbench.errors import InputError
from srbench.hookspecs import Pixels
from srbench.images.pixels import crop_to_scale
from srbench.metrics.catalogue import PSNR, SSIM
from srbench.metrics.fidelity import WINDOW, decibels, mse, psnr, ssim
from srbench.metrics.mistakes import CONVENTIONS, Convention, luma_planes
from srbench.metrics.protocols import PROTOCOLS, require_scorable
from srbench.progress import track
from srbench.registry import installed

log = logging.getLogger(__name__)

NEAR = {"psnr": 0.05, "ssim": 0.002}
DECIMALS = {metric.name: metric.decimals for metric in (PSNR, SSIM)}


@dataclass(frozen=True, eq=False)
class Explanation:
    title: str
    scores: pd.DataFrame
    """`convention`, `psnr`, `ssim`, `gap` and `summary`, the nearest to the claim first."""
    metric: str
    """What the claim was taken to be."""

    @property
    def nearest(self) -> str | None:
        """None where no convention comes near."""
        best = self.scores.iloc[0]
        return best["convention"] if abs(best["gap"]) <= NEAR[self.metric] else None

    @property
    def verdict(self) -> str:
        unit = " dB" if self.metric == "psnr" else ""
        if self.nearest is None:
            return f"No convention comes within {NEAR[self.metric]}{unit}"
        return f"Nearest: {self.nearest}, {self.scores[self.metric].iloc[0]:.{DECIMALS[self.metric]}f}{unit}"


def explain(
    method: AnyMethod,
    dataset: str | Path,
    claimed: float,
    *,
    scale: int = 4,
    seed: int = 0,
    tile: int | None = None,
    device: str = "auto",
) -> Explanation:
    """Finds the convention under which the method scores `claimed`: a PSNR, or an SSIM if it is 1 or less."""
    if not 0 < claimed < math.inf:
        raise InputError("--claimed must be a PSNR in dB, or an SSIM from 0 to 1.")
    settings = Settings(scale=scale, seeds=(seed,), tile=tile)
    plan = make_plan(resolve([method], [dataset], settings, installed()), device)
    (name,), (image_set,) = plan.methods, plan.image_sets
    if name in plan.bench.load_errors:
        raise InputError(f"{name} failed at {plan.bench.load_errors[name]}")
    conventions = _applicable(plan)
    measured = defaultdict(list)
    with track(name) as show:
        for done, image in enumerate(image_set.images):
            show(done / len(image_set.images), image.name)
            for convention, sr, hr in _outputs(plan, image, conventions):
                pair = convention.pair(sr, hr, scale, grey_file=image.grey_file)
                similarity = convention.ssim(*luma_planes(pair)) if convention.ssim else ssim(pair)
                measured[convention].append((psnr(pair), similarity, mse(pair)))
    scores = pd.DataFrame([_means(convention, rows) for convention, rows in measured.items()])
    metric = "ssim" if claimed <= 1 else "psnr"
    scores.insert(3, "gap", scores[metric] - claimed)
    # All that round to the claim are equally near, and then a protocol comes before a mistake.
    digits = max(DECIMALS["psnr"], len(f"{claimed:f}".rstrip("0").partition(".")[2]), 3 * (metric == "ssim"))
    ranked = scores.sort_values(
        "gap", key=lambda gap: gap.abs().round(digits), kind="stable", ignore_index=True
    )
    return Explanation(f"{name} on {image_set.name}, x{scale}; claimed {claimed:g}", ranked, metric)


def _applicable(plan: Plan) -> list[Convention]:
    (image_set,), scale = plan.image_sets, plan.settings.scale
    smallest = min(image_set.images, key=lambda image: min(image.size))
    widest = max(protocol.border(scale) for protocol in PROTOCOLS.values())
    require_scorable(
        str(smallest.path),
        smallest.size,
        max(widest, WINDOW),
        [spec.metric for spec in plan.bench.request.metrics],
    )
    if plan.saved or image_set.degradation == "supplied":
        log.info("The input cannot be made again here, so mistakes in making LR are not tried.")
        return [convention for convention in CONVENTIONS if not convention.make_lr]
    return [convention for convention in CONVENTIONS if (convention.multiple or scale) % scale == 0]


def _outputs(
    plan: Plan, image: ImageFile, conventions: list[Convention]
) -> Iterator[tuple[Convention, Pixels, Pixels]]:
    (name,), (image_set,), settings = plan.methods, plan.image_sets, plan.settings
    lr, hr = image.read()

    def output(of: Pixels) -> Pixels:
        if plan.saved:
            return plan.saved[name][image_set.name][image.name].read()
        return plan.bench.output(name, of, settings.seeds[0]).pixels

    usual = output(lr)
    for convention in conventions:
        target = crop_to_scale(hr, convention.multiple or settings.scale)
        yield (
            convention,
            output(convention.make_lr(target, settings.scale)) if convention.make_lr else usual,
            target,
        )


def _means(convention: Convention, rows: list[tuple[float, float, float]]) -> dict[str, object]:
    mean_psnr, mean_ssim, mean_mse = map(fmean, zip(*rows, strict=True))
    if convention.pooled:
        mean_psnr = decibels(mean_mse)
    return {
        "convention": convention.name,
        "psnr": mean_psnr,
        "ssim": mean_ssim,
        "summary": convention.summary,
    }
