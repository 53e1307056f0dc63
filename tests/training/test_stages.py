import pytest
import torch
import torch.nn.functional as F

from srbench.training.stages import gradient_penalty


def test_the_gradient_penalty_is_the_squared_distance_of_the_gradient_s_norm_from_one():
    direction = F.normalize(torch.randn(3 * 8 * 8), dim=0)
    penalty = gradient_penalty(lambda x: 3 * x.flatten(1) @ direction, *torch.rand(2, 4, 3, 8, 8))
    assert float(penalty) == pytest.approx(4)
