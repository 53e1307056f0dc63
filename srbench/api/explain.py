"""`srbench.explain`: one method's scores under every protocol and each usual mistake."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import pandas as pd

from srbench.datasets.imageset import ImageFile, ImageSet
from srbench.devices import choose_device
from srbench.engine.kinds.base import ImageJob, LoadedMethod
from srbench.engine.loading import load_data_and_methods
from srbench.engine.request import AnyMethod, Settings, resolve
from srbench.errors import InputError
from srbench.hookspecs import Pixels
from srbench.images.pixels import crop_to_scale
from srbench.metrics.catalogue import PSNR, SSIM
from srbench.metrics.fidelity import WINDOW, decibels, mse, psnr, ssim
from srbench.metrics.mistakes import CONVENTIONS, ScoringConvention, luma_planes
from srbench.metrics.protocols import PROTOCOLS, require_scorable
from srbench.progress import track

log = logging.getLogger(__name__)

# How near a convention's score must be to the claimed one to explain it.
NEAR = {"psnr": 0.05, "ssim": 0.002}
DECIMALS = {metric.name: metric.decimals for metric in (PSNR, SSIM)}
# Papers give at least this many decimals, though a claim such as 28.40 arrives here as 28.4.
LEAST_CLAIMED_DECIMALS = {"psnr": 2, "ssim": 3}


@dataclass(frozen=True, eq=False)
class Explanation:
    """What `srbench.explain` found."""

    title: str
    scores: pd.DataFrame
    """The columns `convention`, `psnr`, `ssim`, `gap` and `summary`, with the nearest to the claim first."""
    metric: str
    """Whether the claim was taken to be `psnr` or `ssim`."""

    @property
    def nearest(self) -> str | None:
        """The name of the convention that explains the claim. None if no convention comes near."""
        best = self.scores.iloc[0]
        return best["convention"] if abs(best["gap"]) <= NEAR[self.metric] else None

    @property
    def verdict(self) -> str:
        """The finding as one line."""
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
    """Finds the protocol, or the usual mistake, under which a method gets a published score.

    Args:
        method: A spec, or anything else that `srbench.run` takes as a method.
        dataset: The name of a data set, or a folder of HR images.
        claimed: The published PSNR in dB. A value of 1 or less is taken as SSIM.
        scale: The upscaling factor.
        seed: Seeds a zero-shot fit.
        tile: Upscale this many input pixels a side at a time, to need less memory.
        device: `"auto"`, `"cpu"`, `"cuda"` or `"cuda:N"`.

    Returns:
        Every convention's scores as `.scores`, the name of the one that fits as `.nearest`, and a line of
        text as `.verdict`.

    Example:
        >>> import srbench
        >>> srbench.explain("bicubic", "sample", claimed=27.34).nearest
        'rgb'
    """
    if not 0 < claimed < math.inf:
        raise InputError("--claimed must be a PSNR in dB, or an SSIM from 0 to 1.")
    request = resolve([method], [dataset], Settings(scale=scale, seeds=(seed,), tile=tile))
    (image_set,), loaded = load_data_and_methods(request, choose_device(device))
    name = request.methods[0].name
    if name in loaded.load_errors:
        raise InputError(f"{name} failed at {loaded.load_errors[name]}")

    metric = "ssim" if claimed <= 1 else "psnr"
    scores = _score_every_convention(loaded.methods[name], image_set)
    scores.insert(3, "gap", scores[metric] - claimed)
    # All that round to the claim are equally near. They keep their order, where protocols come first.
    written_decimals = len(f"{claimed:f}".rstrip("0").partition(".")[2])
    decimals = max(written_decimals, LEAST_CLAIMED_DECIMALS[metric])
    ranked = scores.sort_values(
        "gap", key=lambda gap: gap.abs().round(decimals), kind="stable", ignore_index=True
    )
    return Explanation(f"{name} on {image_set.name}, x{scale}; claimed {claimed:g}", ranked, metric)


def _score_every_convention(method: LoadedMethod, image_set: ImageSet) -> pd.DataFrame:
    conventions = _applicable_conventions(method, image_set)
    image_scores = defaultdict(list)
    with track(method.spec.name) as show:
        for done, image in enumerate(image_set.images):
            show(done / len(image_set.images), image.name)
            for convention, sr, hr in _outputs(method, image_set, image, conventions):
                pair = convention.pair(sr, hr, method.settings.scale, grey_file=image.grey_file)
                similarity = convention.ssim(*luma_planes(pair)) if convention.ssim else ssim(pair)
                image_scores[convention].append((psnr(pair), similarity, mse(pair)))
    return pd.DataFrame([_means(convention, scores) for convention, scores in image_scores.items()])


def _applicable_conventions(method: LoadedMethod, image_set: ImageSet) -> list[ScoringConvention]:
    scale = method.settings.scale
    smallest = min(image_set.images, key=lambda image: min(image.size))
    widest_border = max(protocol.border(scale) for protocol in PROTOCOLS.values())
    require_scorable(str(smallest.path), smallest.size, max(widest_border, WINDOW), [PSNR, SSIM])
    if not method.computes_outputs or image_set.degradation == "supplied":
        log.info("The input cannot be made again here, so mistakes in making LR are not tried.")
        return [convention for convention in CONVENTIONS if not convention.make_lr]
    return [convention for convention in CONVENTIONS if (convention.multiple or scale) % scale == 0]


def _outputs(
    method: LoadedMethod, image_set: ImageSet, image: ImageFile, conventions: list[ScoringConvention]
) -> Iterator[tuple[ScoringConvention, Pixels, Pixels]]:
    """Each convention, with the output and the HR image that it compares."""
    scale, seed = method.settings.scale, method.settings.seeds[0]

    def upscale(lr: Pixels) -> Pixels:
        return method.produce(ImageJob(lr, seed, image_set.name, image.name)).pixels

    usual_lr, whole_hr = image.read()
    usual_output = upscale(usual_lr)
    for convention in conventions:
        hr = crop_to_scale(whole_hr, convention.multiple or scale)
        output = upscale(convention.make_lr(hr, scale)) if convention.make_lr else usual_output
        yield convention, output, hr


def _means(
    convention: ScoringConvention, image_scores: list[tuple[float, float, float]]
) -> dict[str, object]:
    mean_psnr, mean_ssim, mean_mse = map(fmean, zip(*image_scores, strict=True))
    return {
        "convention": convention.name,
        "psnr": decibels(mean_mse) if convention.pooled else mean_psnr,
        "ssim": mean_ssim,
        "summary": convention.summary,
    }
