"""The crops and spectra of one data set of a board, gathered from the runs that kept them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from srbench.hookspecs import Channel, Pair, Pixels
from srbench.metrics.fidelity import psnr
from srbench.metrics.protocols import PROTOCOLS
from srbench.report.figures import short
from srbench.results.boards import Line
from srbench.results.visuals import Crop, Visuals, Window

MOST_SCENES = 6
# Bounds the page's size: with many methods, a data set shows fewer scenes.
MOST_TILES = 120
# The error, in levels, that an error map shows at its brightest.
FULL_ERROR = 48
GRID_COLUMNS, TILE_INCHES = 8, 1.15


@dataclass(frozen=True)
class Scene:
    """One place in one image, as each method drew it."""

    image: str
    crop: Crop
    channel: Channel

    @property
    def disagreement(self) -> float:
        """With one method, its disagreement with HR."""
        outputs = list(self.crop.outputs.values())
        return float(np.var(outputs if outputs[1:] else [*outputs, self.crop.hr], axis=0).mean())

    def psnr(self, method: str) -> float:
        return psnr(Pair(self.crop.outputs[method], self.crop.hr, 0, self.channel))

    def error_map(self, method: str) -> Image.Image:
        error = np.abs(self.crop.outputs[method] - self.crop.hr.astype(int)).mean(axis=2)
        image = Image.fromarray(np.minimum(error.round(), FULL_ERROR).astype(np.uint8))
        image.putpalette(error_colours().tobytes())
        return image


@dataclass(frozen=True)
class Gallery:
    scenes: list[Scene] = field(default_factory=list)
    lacking: list[str] = field(default_factory=list)
    """The methods that have a score but are not in the scenes."""
    frequencies: list[float] = field(default_factory=list)
    hr_spectrum: list[float] = field(default_factory=list)
    spectra: dict[str, list[float]] = field(default_factory=dict)

    def mean_spectrum_distance(self, line: Line) -> float:
        """Between mean spectra, which every run keeps. The `spectrum` metric goes image by image."""
        if line.name not in self.spectra:
            return math.nan
        return math.dist(self.spectra[line.name], self.hr_spectrum) / math.sqrt(len(self.hr_spectrum))


def gather(lines: list[Line], fingerprint: str, kept: Mapping[str, Mapping[str, Visuals]]) -> Gallery:
    """`kept` has each run's visuals by data set. Only the places that the most methods have are shown."""
    scenes: dict[Window, Scene] = {}
    spectra, last = {}, None
    for line in lines:
        for entry in (
            each for each in line.entries if each.row["fingerprint"] == fingerprint and each.scores
        ):
            if not (visuals := kept[entry.run_name].get(entry.row["dataset"])):
                continue
            method, names = (
                entry.row["method"],
                {v["hr_sha256"]: k for k, v in entry.dataset["images"].items()},
            )
            channel = PROTOCOLS[entry.row["protocol"]].channel
            if method in visuals.spectra:
                spectra[line.name], last = visuals.spectra[method], visuals
            for crop in (crop for crop in visuals.crops if method in crop.outputs):
                empty = Scene(names[crop.window.hr_sha256], Crop(crop.window, crop.hr, crop.lr, {}), channel)
                scenes.setdefault(crop.window, empty).crop.outputs[line.name] = crop.outputs[method]
    fullest = max((set(scene.crop.outputs) for scene in scenes.values()), key=len, default={""})
    shown: list[Scene] = []
    for scene in sorted(scenes.values(), key=lambda scene: -scene.disagreement):
        if scene.crop.outputs.keys() == fullest and not any(
            _overlap(scene.crop.window, s.crop.window) for s in shown
        ):
            shown.append(scene)
    shown = shown[: min(MOST_SCENES, max(2, MOST_TILES // len(fullest)))]
    scored = (line.name for line in lines if (found := line.on(fingerprint)) and found.scores)
    lacking = [name for name in scored if shown and name not in shown[0].crop.outputs]
    return (
        Gallery(shown, lacking, last.frequencies, last.hr_spectrum, spectra)
        if last
        else Gallery(shown, lacking)
    )


def error_colours() -> Pixels:
    return mpl.colormaps["inferno"](np.linspace(0, 1, FULL_ERROR + 1), bytes=True)[:, :3]


def crop_grid(scenes: list[Scene]) -> Figure:
    """For a paper: each scene starts a row, with HR, the input and then each method."""
    count = 2 + len(scenes[0].crop.outputs)
    rows = math.ceil(count / GRID_COLUMNS)
    columns = math.ceil(count / rows)
    figure = Figure(figsize=(TILE_INCHES * columns, (TILE_INCHES + 0.26) * rows * len(scenes)))
    margins = {"left": 0.005, "right": 0.995, "top": 1, "bottom": 0.26 / figure.get_figheight()}
    grid = figure.add_gridspec(rows * len(scenes), columns, wspace=0.04, hspace=0.24, **margins)
    for number, scene in enumerate(scenes):
        tiles = [(f"HR\n{short(scene.image, 18)}", scene.crop.hr), ("Input\n", scene.crop.lr)]
        tiles += [
            (f"{short(name, 18)}\n{scene.psnr(name):.2f} dB", sr) for name, sr in scene.crop.outputs.items()
        ]
        for index, (label, pixels) in enumerate(tiles):
            axes = figure.add_subplot(grid[number * rows + index // columns, index % columns])
            # Repeated pixels stay sharp in any viewer.
            axes.imshow(pixels.repeat(4, 0).repeat(4, 1), interpolation="none")
            axes.set_axis_off()
            axes.text(0.5, -0.02, label, transform=axes.transAxes, ha="center", va="top", fontsize=6.5)
    return figure


def _overlap(a: Window, b: Window) -> bool:
    return a.hr_sha256 == b.hr_sha256 and max(abs(a.top - b.top), abs(a.left - b.left)) < a.side * 0.6
