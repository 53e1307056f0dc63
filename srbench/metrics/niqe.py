"""NIQE (Mittal et al., 2013): how far an image's local statistics lie from those of pristine photos."""

import math

import cv2
import numpy as np
import torch
from scipy.special import gamma

from srbench.downloads import DownloadError, Remote, download, exclusively
from srbench.errors import InputError
from srbench.files import cache_folder
from srbench.hookspecs import Pair
from srbench.images.resize import resize
from srbench.metrics.channels import Plane, planes

MODEL = Remote(
    "https://raw.githubusercontent.com/XPixelGroup/BasicSR/8d56e3a045f9fb3e1d8872f92ee4a4f07f886b0a/basicsr/metrics",
    "niqe_pris_params.npz",
    "sha256:2a7c182a68c9e7f1b2e2e5ec723279d6f65d912b6fcaf37eb2bf03d7367c4296",
)
BLOCK = 96
WINDOW = cv2.getGaussianKernel(7, 7 / 6)
NEIGHBOURS = ((0, 1), (1, 0), (1, 1), (1, -1))
# The shapes that a generalised Gaussian is matched against, and each one's ratio of moments, which rises.
SHAPES = np.arange(200, 10001) / 1000
RATIOS = gamma(2 / SHAPES) ** 2 / (gamma(1 / SHAPES) * gamma(3 / SHAPES))
# Where an image is flat, only rounding error would decide a coefficient's sign.
FLAT = 1e-9


class Niqe:
    def __init__(self) -> None:
        path = cache_folder() / "models" / MODEL.path
        if not MODEL.is_at(path):
            try:
                with exclusively("niqe"):
                    download(MODEL, path)
            except DownloadError as error:
                raise InputError(f"Could not download {error}. Save that file as {path}.") from error
        with np.load(path) as model:
            self.mean, self.covariance = model["mu_pris_param"].ravel(), model["cov_pris_param"]

    def __call__(self, pair: Pair) -> float:
        (luma,) = planes(pair.inside_border()[0], "grey" if pair.channel == "grey" else "rounded-y")
        return self.of_plane(luma)

    def of_plane(self, plane: Plane) -> float:
        height, width = (side - side % BLOCK for side in plane.shape)
        full = plane[:height, :width].astype(np.float64)
        half = resize(torch.from_numpy(full)[None, None], (height // 2, width // 2))[0, 0].numpy()
        with np.errstate(invalid="ignore", divide="ignore"):
            features = np.hstack([_features(full, BLOCK), _features(half, BLOCK // 2)])
        complete = features[~np.isnan(features).any(axis=1)]
        if len(complete) < 2:
            raise ValueError(f"NIQE needs two blocks of {BLOCK} px that are not flat")
        gap = self.mean - np.nanmean(features, axis=0)
        return math.sqrt(gap @ np.linalg.pinv((self.covariance + np.cov(complete.T)) / 2) @ gap)


def _features(plane: Plane, block: int) -> Plane:
    """18 for each block: how its normalised values, and their products with four neighbours, are spread."""
    mean, mean_square = (
        cv2.sepFilter2D(values, -1, WINDOW, WINDOW, borderType=cv2.BORDER_REPLICATE)
        for values in (plane, plane**2)
    )
    normalised = (plane - mean) / (np.sqrt(np.abs(mean_square - mean**2)) + 1)
    normalised[np.abs(normalised) < FLAT] = 0
    blocks = (
        normalised.reshape(-1, block, plane.shape[1] // block, block).swapaxes(1, 2).reshape(-1, block, block)
    )
    shape, left, right = _fit(blocks)
    features = [shape, (left + right) / 2]
    for shift in NEIGHBOURS:
        shape, left, right = _fit(blocks * np.roll(blocks, shift, axis=(1, 2)))
        features += [shape, (right - left) * gamma(2 / shape) / gamma(1 / shape), left, right]
    return np.stack(features, axis=1)


def _fit(blocks: Plane) -> tuple[Plane, Plane, Plane]:
    """Each block's asymmetric generalised Gaussian, by moments: its shape, and its scale on each side."""
    values = blocks.reshape(len(blocks), -1)
    sides = np.minimum(values, 0), np.maximum(values, 0)
    squares = [np.vecdot(side, side) for side in sides]
    left, right = (
        np.sqrt(s / np.count_nonzero(side, axis=1)) for s, side in zip(squares, sides, strict=True)
    )
    skew = left / right
    ratio = (sides[1].sum(1) - sides[0].sum(1)) ** 2 / (squares[0] + squares[1]) / values.shape[1]
    ratio *= (skew**3 + 1) * (skew + 1) / (skew**2 + 1) ** 2
    # MATLAB takes the first shape where there is nothing to match.
    shape = SHAPES[np.searchsorted((RATIOS[1:] + RATIOS[:-1]) / 2, np.nan_to_num(ratio))]
    spread = np.sqrt(gamma(1 / shape) / gamma(3 / shape))
    return shape, left * spread, right * spread
