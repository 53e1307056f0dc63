"""Picks the crops and spectra that a run keeps. Their number does not grow with the data set."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from heapq import nlargest
from itertools import pairwise

import cv2
import numpy as np

from srbench.datasets.imageset import ImageFile, ImageSet
from srbench.hookspecs import Pixels
from srbench.metrics.channels import Plane
from srbench.metrics.spectrum import FREQUENCIES, radial_spectrum
from srbench.results.visuals import Crop, Visuals, Window

# A multiple of every scale, so that a crop holds whole LR pixels.
CELL = 24
CELLS_ACROSS = 4
CROPS_OF_EACH_KIND = 6
SPECTRUM_IMAGES = 8
SPECTRUM_SIDES = range(64, 513)


class VisualsCollector:
    """Keeps two kinds of crop: where the outputs differ most, and where the input has the most detail.

    The second kind depends on the data alone, so separate runs can be shown side by side.
    """

    def __init__(self, image_set: ImageSet) -> None:
        self.dataset = image_set.name
        self.per_image = -(-CROPS_OF_EACH_KIND // len(image_set.images))
        self.best: dict[str, list[tuple[float, Crop]]] = defaultdict(list)
        large = {image.hr_sha256 for image in image_set.images if min(image.size) >= SPECTRUM_SIDES[0]}
        self.for_spectra = set(sorted(large)[:SPECTRUM_IMAGES])
        self.spectra: dict[str | None, list[Plane]] = defaultdict(list)

    def add(self, image: ImageFile, lr: Pixels, hr: Pixels, outputs: Mapping[str, Pixels]) -> None:
        scale, cells = image.degrader.scale, (hr.shape[0] // CELL, hr.shape[1] // CELL)
        if image.hr_sha256 in self.for_spectra:
            self.for_spectra.remove(image.hr_sha256)
            top, left = (max(0, side - SPECTRUM_SIDES[-1]) // 2 for side in hr.shape[:2])
            for name, pixels in [(None, hr), *outputs.items()]:
                self.spectra[name].append(radial_spectrum(pixels[top : -top or None, left : -left or None]))
        if not min(cells):
            return
        maps = {"detail": _cell_means(cv2.absdiff(lr, cv2.blur(lr, (3, 3))), cells, CELL // scale)}
        if len(outputs) > 1:
            steps = [_cell_means(cv2.absdiff(a, b), cells, CELL) for a, b in pairwise(outputs.values())]
            maps["difference"] = np.sum(steps, axis=0)
        for kind, values in maps.items():
            found = [
                (strength, _cut(Window(image.hr_sha256, *place), lr, hr, outputs))
                for strength, place in _strongest(values, self.per_image)
            ]
            self.best[kind] = nlargest(
                CROPS_OF_EACH_KIND, self.best[kind] + found, key=lambda item: (item[0], item[1].window)
            )

    def result(self, methods: Sequence[str]) -> Visuals:
        """For the methods that finished the data set."""
        crops = {
            crop.window: Crop(crop.window, crop.hr, crop.lr, {name: crop.outputs[name] for name in methods})
            for found in self.best.values()
            for _, crop in found
        }
        means = {name: np.mean(each, axis=0).round(3).tolist() for name, each in self.spectra.items()}
        spectra = {name: means[name] for name in methods if name in means}
        return Visuals(self.dataset, list(crops.values()), FREQUENCIES.tolist(), means.get(None, []), spectra)


def _cell_means(values: Plane, cells: tuple[int, int], side: int) -> Plane:
    rows = values[: cells[0] * side, : cells[1] * side].reshape(cells[0], side, -1).sum(1, dtype=np.uint16)
    return rows.reshape(*cells, -1).mean(2) / side


def _strongest(values: Plane, count: int) -> Iterator[tuple[float, tuple[int, int, int]]]:
    """The windows with the highest means, none overlapping another, as (top, left, side) in HR pixels."""
    across = min(CELLS_ACROSS, *values.shape)
    means = np.lib.stride_tricks.sliding_window_view(values, (across, across)).mean((2, 3))
    for _ in range(count):
        row, column = map(int, np.unravel_index(means.argmax(), means.shape))
        if means[row, column] < 0:
            return
        yield float(means[row, column]), (row * CELL, column * CELL, across * CELL)
        means[max(row - across + 1, 0) : row + across, max(column - across + 1, 0) : column + across] = -1


def _cut(window: Window, lr: Pixels, hr: Pixels, outputs: Mapping[str, Pixels]) -> Crop:
    """Copies, so that no whole image is kept alive."""
    scale = len(hr) // len(lr)
    area = np.ix_(*(np.arange(start, start + window.side) for start in (window.top, window.left)))
    repeated = lr[area[0] // scale, area[1] // scale]
    return Crop(window, hr[area], repeated, {name: sr[area] for name, sr in outputs.items()})
