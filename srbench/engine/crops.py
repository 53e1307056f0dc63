"""Picks the crops and spectra that a run keeps for its report. Their number does not grow with the set."""

import math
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

# Crops lie on a grid of blocks. A block's side is a multiple of every scale, so it holds whole LR pixels.
BLOCK_SIDE = 24
BLOCKS_ACROSS_A_CROP = 4
CROPS_OF_EACH_KIND = 6
SPECTRUM_IMAGES = 8
SMALLEST_SPECTRUM_SIDE = 64
LARGEST_SPECTRUM_SIDE = 512


class VisualsCollector:
    """Keeps two kinds of crop: where the outputs differ most, and where the input has the most detail.

    The second kind depends on the data alone, so separate runs can be shown side by side.
    """

    def __init__(self, image_set: ImageSet) -> None:
        self.dataset = image_set.name
        self.crops_per_image = math.ceil(CROPS_OF_EACH_KIND / len(image_set.images))
        self.best_crops: dict[str, list[tuple[float, Crop]]] = defaultdict(list)  # by kind, with strengths
        # Chosen by their pixels' hashes, so that every run of this set takes the same images.
        large = {image.hr_sha256 for image in image_set.images if min(image.size) >= SMALLEST_SPECTRUM_SIDE}
        self.wanted_for_spectra = set(sorted(large)[:SPECTRUM_IMAGES])
        self.hr_spectra: list[Plane] = []
        self.spectra: dict[str, list[Plane]] = defaultdict(list)

    def add(self, image: ImageFile, lr: Pixels, hr: Pixels, outputs: Mapping[str, Pixels]) -> None:
        if image.hr_sha256 in self.wanted_for_spectra:
            self.wanted_for_spectra.remove(image.hr_sha256)
            self.hr_spectra.append(_spectrum_of_middle(hr))
            for method, pixels in outputs.items():
                self.spectra[method].append(_spectrum_of_middle(pixels))
        for kind, strengths in _block_strengths(lr, hr, outputs).items():
            found = [
                (strength, _cut(Window(image.hr_sha256, *place), lr, hr, outputs))
                for strength, place in _strongest_places(strengths, self.crops_per_image)
            ]
            self.best_crops[kind] = nlargest(
                CROPS_OF_EACH_KIND, self.best_crops[kind] + found, key=lambda item: (item[0], item[1].window)
            )

    def result(self, methods: Sequence[str]) -> Visuals:
        """`methods` are those that finished the data set. The others are left out."""
        crops = {}  # by window, since both kinds may have picked one place
        for of_one_kind in self.best_crops.values():
            for _, crop in of_one_kind:
                outputs = {method: crop.outputs[method] for method in methods}
                crops[crop.window] = Crop(crop.window, crop.hr, crop.lr, outputs)
        spectra = {method: _mean(self.spectra[method]) for method in methods if method in self.spectra}
        hr_spectrum = _mean(self.hr_spectra) if self.hr_spectra else []
        return Visuals(self.dataset, list(crops.values()), FREQUENCIES.tolist(), hr_spectrum, spectra)


def _spectrum_of_middle(pixels: Pixels) -> Plane:
    height, width = pixels.shape[:2]
    top = max(0, height - LARGEST_SPECTRUM_SIDE) // 2
    left = max(0, width - LARGEST_SPECTRUM_SIDE) // 2
    return radial_spectrum(pixels[top : height - top, left : width - left])


def _mean(spectra: list[Plane]) -> list[float]:
    return np.mean(spectra, axis=0).round(3).tolist()


def _block_strengths(lr: Pixels, hr: Pixels, outputs: Mapping[str, Pixels]) -> dict[str, Plane]:
    """For each kind of crop, how much of what it looks for lies in each block."""
    grid = len(hr) // BLOCK_SIDE, hr.shape[1] // BLOCK_SIDE
    if min(grid) == 0:
        return {}
    scale = len(hr) // len(lr)
    detail = cv2.absdiff(lr, cv2.blur(lr, (3, 3)))
    strengths = {"detail": _block_means(detail, grid, BLOCK_SIDE // scale)}
    if len(outputs) > 1:
        gaps = [_block_means(cv2.absdiff(a, b), grid, BLOCK_SIDE) for a, b in pairwise(outputs.values())]
        strengths["difference"] = np.sum(gaps, axis=0)
    return strengths


def _block_means(values: Plane, grid: tuple[int, int], side: int) -> Plane:
    rows, columns = grid
    column_sums = values[: rows * side, : columns * side].reshape(rows, side, -1).sum(1, dtype=np.uint16)
    return column_sums.reshape(rows, columns, -1).mean(2) / side


def _strongest_places(strengths: Plane, count: int) -> Iterator[tuple[float, tuple[int, int, int]]]:
    """The squares of the highest mean strength that do not overlap, as (top, left, side) in HR pixels."""
    across = min(BLOCKS_ACROSS_A_CROP, *strengths.shape)
    means = np.lib.stride_tricks.sliding_window_view(strengths, (across, across)).mean((2, 3))
    taken = -1
    for _ in range(count):
        row, column = map(int, np.unravel_index(means.argmax(), means.shape))
        if means[row, column] == taken:
            return
        yield float(means[row, column]), (row * BLOCK_SIDE, column * BLOCK_SIDE, across * BLOCK_SIDE)
        means[max(row - across + 1, 0) : row + across, max(column - across + 1, 0) : column + across] = taken


def _cut(window: Window, lr: Pixels, hr: Pixels, outputs: Mapping[str, Pixels]) -> Crop:
    """Indexing with arrays copies the pixels, so a crop keeps no whole image alive."""
    scale = len(hr) // len(lr)
    rows = np.arange(window.top, window.top + window.side)[:, None]
    columns = np.arange(window.left, window.left + window.side)
    enlarged_lr = lr[rows // scale, columns // scale]
    output_crops = {method: sr[rows, columns] for method, sr in outputs.items()}
    return Crop(window, hr[rows, columns], enlarged_lr, output_crops)
