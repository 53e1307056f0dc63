"""The crops and spectra of one data set of a leaderboard, gathered from the runs that stored them."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import matplotlib as mpl
import numpy as np
from PIL import Image

from srbench.hookspecs import Channel, Pair, Pixels
from srbench.metrics.fidelity import psnr
from srbench.metrics.protocols import PROTOCOLS
from srbench.results.leaderboards import LeaderboardRow
from srbench.results.measurements import Measurement
from srbench.results.visuals import Crop, Visuals, Window

MAX_SCENES = 6
# This bounds the page's size: with many methods, a data set shows fewer scenes, though two at least.
MAX_CROPS = 120
# The error, in 8-bit levels, that an error map shows at its brightest.
BRIGHTEST_ERROR = 48
# Two windows of one image show the same place if they are nearer than this share of their side.
SAME_PLACE = 0.6

VisualsByRun: TypeAlias = Mapping[str, Mapping[str, Visuals]]
"""By run name, and then by data set name."""


@dataclass(frozen=True)
class Scene:
    """One place in one image, with each method's output there. The outputs are keyed by row name."""

    image: str
    crop: Crop
    channel: Channel

    @property
    def disagreement(self) -> float:
        """The variance between the methods' outputs. A single method is compared with HR."""
        images = list(self.crop.outputs.values())
        if len(images) == 1:
            images.append(self.crop.hr)
        return float(np.var(images, axis=0).mean())

    def psnr(self, method: str) -> float:
        return psnr(Pair(self.crop.outputs[method], self.crop.hr, 0, self.channel))

    def error_map(self, method: str) -> Image.Image:
        error = np.abs(self.crop.outputs[method] - self.crop.hr.astype(int)).mean(axis=2)
        image = Image.fromarray(np.minimum(error.round(), BRIGHTEST_ERROR).astype(np.uint8))
        image.putpalette(error_colours().tobytes())
        return image


def error_colours() -> Pixels:
    """The colour of each level of error, shaped (levels, 3)."""
    return mpl.colormaps["inferno"](np.linspace(0, 1, BRIGHTEST_ERROR + 1), bytes=True)[:, :3]


@dataclass
class Spectra:
    """Mean radial power spectra, in dB."""

    frequencies: list[float] = field(default_factory=list)
    hr: list[float] = field(default_factory=list)
    by_row: dict[str, list[float]] = field(default_factory=dict)

    def distance_from_hr(self, row: LeaderboardRow) -> float:
        """The distance between mean spectra, which every run stores. The `spectrum` metric goes by image."""
        if row.name not in self.by_row:
            return math.nan
        return math.dist(self.by_row[row.name], self.hr) / math.sqrt(len(self.hr))


@dataclass(frozen=True)
class Gallery:
    scenes: list[Scene]
    without_crops: list[str]
    """The rows that have a score but are not in the scenes."""
    spectra: Spectra


def gather_gallery(rows: list[LeaderboardRow], fingerprint: str, visuals: VisualsByRun) -> Gallery:
    scenes: dict[Window, Scene] = {}
    spectra = Spectra()
    for row in rows:
        for measurement, stored in _with_visuals(row, fingerprint, visuals):
            _add_crops(scenes, row.name, measurement, stored.crops)
            if measurement.summary.method in stored.spectra:
                spectra.frequencies = stored.frequencies
                spectra.hr = stored.hr_spectrum
                spectra.by_row[row.name] = stored.spectra[measurement.summary.method]

    chosen = _choose_scenes(list(scenes.values()))
    without_crops = []
    for row in rows:
        first = row.measurement_on(fingerprint)
        if chosen and first and not first.failed and row.name not in chosen[0].crop.outputs:
            without_crops.append(row.name)
    return Gallery(chosen, without_crops, spectra)


def _with_visuals(
    row: LeaderboardRow, fingerprint: str, visuals: VisualsByRun
) -> Iterator[tuple[Measurement, Visuals]]:
    for measurement in row.measurements:
        stored = visuals[measurement.run_name].get(measurement.summary.dataset)
        if stored and measurement.fingerprint == fingerprint and not measurement.failed:
            yield measurement, stored


def _add_crops(
    scenes: dict[Window, Scene], row_name: str, measurement: Measurement, crops: Iterable[Crop]
) -> None:
    method = measurement.summary.method
    image_by_hash = {image.hr_sha256: name for name, image in measurement.dataset.images.items()}
    channel = PROTOCOLS[measurement.summary.protocol].channel
    for crop in crops:
        if method not in crop.outputs:
            continue
        if crop.window not in scenes:
            scenes[crop.window] = Scene(
                image_by_hash[crop.window.hr_sha256], replace(crop, outputs={}), channel
            )
        scenes[crop.window].crop.outputs[row_name] = crop.outputs[method]


def _choose_scenes(scenes: list[Scene]) -> list[Scene]:
    """Of the scenes that the most methods have, those where they disagree most, and no place twice."""
    if not scenes:
        return []
    most_methods = max((scene.crop.outputs.keys() for scene in scenes), key=len)
    candidates = [scene for scene in scenes if scene.crop.outputs.keys() == most_methods]
    chosen: list[Scene] = []
    for scene in sorted(candidates, key=lambda scene: -scene.disagreement):
        if not any(_is_same_place(scene.crop.window, other.crop.window) for other in chosen):
            chosen.append(scene)
    return chosen[: min(MAX_SCENES, max(2, MAX_CROPS // len(most_methods)))]


def _is_same_place(a: Window, b: Window) -> bool:
    return a.hr_sha256 == b.hr_sha256 and max(abs(a.top - b.top), abs(a.left - b.left)) < a.side * SAME_PLACE
