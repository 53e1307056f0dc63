"""NIQE (Mittal et al., 2013): how far an image's local statistics lie from those of pristine photos."""

import math
from pathlib import Path

import cv2
import numpy as np
import torch
from scipy.special import gamma

from srbench.downloads import DownloadError, Remote, download, download_lock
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
# The candidate shape parameters of a generalised Gaussian, and the ratio of moments that each one gives.
# The ratios rise with the shape, so they can be searched by bisection.
SHAPES = np.arange(200, 10001) / 1000
RATIOS = gamma(2 / SHAPES) ** 2 / (gamma(1 / SHAPES) * gamma(3 / SHAPES))
# Smaller values count as 0. In a flat region, their sign would come from rounding error alone.
FLAT = 1e-9


def _model_file() -> Path:
    path = cache_folder() / "models" / MODEL.path
    if not MODEL.is_at(path):
        try:
            with download_lock("niqe"):
                download(MODEL, path)
        except DownloadError as error:
            raise InputError(f"Could not download {error}. Save that file as {path}.") from error
    return path


class Niqe:
    def __init__(self) -> None:
        with np.load(_model_file()) as model:
            self.mean = model["mu_pris_param"].ravel()
            self.covariance = model["cov_pris_param"]

    def __call__(self, pair: Pair) -> float:
        sr, _ = pair.inside_border()
        (luma,) = planes(sr, "grey" if pair.channel == "grey" else "rounded-y")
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
        covariance = (self.covariance + np.cov(complete.T)) / 2
        return math.sqrt(gap @ np.linalg.pinv(covariance) @ gap)


def _features(plane: Plane, block: int) -> Plane:
    """18 features for each block, shaped (blocks, 18).

    They describe the distribution of the locally normalised values, and of their products with each of four
    neighbours.
    """
    mean, mean_square = (
        cv2.sepFilter2D(values, -1, WINDOW, WINDOW, borderType=cv2.BORDER_REPLICATE)
        for values in (plane, plane**2)
    )
    normalised = (plane - mean) / (np.sqrt(np.abs(mean_square - mean**2)) + 1)
    normalised[np.abs(normalised) < FLAT] = 0
    grid = normalised.reshape(-1, block, plane.shape[1] // block, block)
    blocks = grid.swapaxes(1, 2).reshape(-1, block, block)
    shape, left, right = _fit(blocks)
    features = [shape, (left + right) / 2]
    for shift in NEIGHBOURS:
        shape, left, right = _fit(blocks * np.roll(blocks, shift, axis=(1, 2)))
        product_mean = (right - left) * gamma(2 / shape) / gamma(1 / shape)
        features += [shape, product_mean, left, right]
    return np.stack(features, axis=1)


def _fit(blocks: Plane) -> tuple[Plane, Plane, Plane]:
    """Fits an asymmetric generalised Gaussian to each block, by matching moments.

    Returns its shape parameter, its left scale and its right scale.
    """
    values = blocks.reshape(len(blocks), -1)
    negative = np.minimum(values, 0)
    positive = np.maximum(values, 0)
    negative_squares = np.vecdot(negative, negative)
    positive_squares = np.vecdot(positive, positive)
    left = np.sqrt(negative_squares / np.count_nonzero(negative, axis=1))
    right = np.sqrt(positive_squares / np.count_nonzero(positive, axis=1))
    skew = left / right
    absolute_sum = positive.sum(1) - negative.sum(1)
    ratio = absolute_sum**2 / (negative_squares + positive_squares) / values.shape[1]
    ratio *= (skew**3 + 1) * (skew + 1) / (skew**2 + 1) ** 2
    # Take the shape with the nearest ratio. If the ratio is NaN, take the first shape, as MATLAB does.
    shape = SHAPES[np.searchsorted((RATIOS[1:] + RATIOS[:-1]) / 2, np.nan_to_num(ratio))]
    spread = np.sqrt(gamma(1 / shape) / gamma(3 / shape))
    return shape, left * spread, right * spread
