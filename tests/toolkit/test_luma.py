import torch

from srbench.toolkit import OnLuma, enlarge


def test_a_luma_network_leaves_the_colour_to_bicubic():
    lr = torch.rand(1, 3, 8, 9)
    torch.testing.assert_close(OnLuma(lambda luma: enlarge(luma, 3), 3)(lr), enlarge(lr, 3))
    torch.testing.assert_close(OnLuma(lambda luma: enlarge(luma, 3) + 219 / 255, 3)(lr), enlarge(lr, 3) + 1)
