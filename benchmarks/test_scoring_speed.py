"""PSNR and SSIM on luma, from two uint8 RGB arrays."""

import numpy as np
import pytest
import torch
import torchmetrics.functional.image as image_metrics
from skimage.color import rgb2ycbcr
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

import srbench


def with_srbench(sr, hr):
    return list(srbench.score(sr, hr, scale=4).values())


def with_scikit_image(sr, hr):
    x, y = (rgb2ycbcr(image[4:-4, 4:-4])[..., 0] for image in (sr, hr))
    wang = {"gaussian_weights": True, "sigma": 1.5, "use_sample_covariance": False}
    return [
        peak_signal_noise_ratio(y, x, data_range=255),
        structural_similarity(x, y, data_range=255, **wang),
    ]


def with_basicsr(sr, hr):
    from basicsr.metrics import calculate_psnr, calculate_ssim

    sr_bgr, hr_bgr = sr[..., ::-1], hr[..., ::-1]
    return [metric(sr_bgr, hr_bgr, 4, test_y_channel=True) for metric in (calculate_psnr, calculate_ssim)]


def with_torchmetrics(sr, hr):
    """Its SSIM pads the edge, so it agrees only roughly."""
    x, y = (torch.tensor(rgb2ycbcr(image[4:-4, 4:-4])[None, None, ..., 0]).float() for image in (sr, hr))
    return [
        float(image_metrics.peak_signal_noise_ratio(x, y, data_range=255.0)),
        float(image_metrics.structural_similarity_index_measure(x, y, data_range=255.0)),
    ]


@pytest.mark.parametrize("tool", [with_srbench, with_scikit_image, with_basicsr, with_torchmetrics])
def test_scoring(benchmark, request, hr, tool):
    if tool is with_basicsr:
        request.getfixturevalue("basicsr")
    sr = np.clip(hr + np.random.default_rng(0).normal(0, 10, hr.shape), 0, 255).astype(np.uint8)
    tolerance = {with_srbench: 1e-6, with_torchmetrics: 0.02}.get(tool, 1e-4)
    assert benchmark(tool, sr, hr) == pytest.approx(with_scikit_image(sr, hr), abs=tolerance)
