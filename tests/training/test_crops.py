import numpy as np
import torch

from srbench.training.crops import CropSampler, most_detailed


def test_crops_are_windows_of_the_images_in_all_eight_orientations():
    torch.manual_seed(0)
    images = [torch.randint(256, (1, 3, *size), dtype=torch.uint8) for size in [(4, 5), (6, 4)]]
    windows = set()
    for image in images:
        for upright in image[0].unfold(1, 4, 1).unfold(2, 4, 1).flatten(1, 2).unbind(1):
            for window in (upright.numpy(), upright.flip(2).numpy()):
                windows.update(np.rot90(window, turns, (1, 2)).tobytes() for turns in range(4))
    assert len(windows) == 5 * 8
    assert {crop.numpy().tobytes() for crop in CropSampler(images, 4).draw(2000)} == windows


def test_the_most_detailed_crop_is_chosen():
    crops = torch.zeros(3, 3, 4, 4, dtype=torch.uint8)
    crops[1, :, ::2] = 200
    assert torch.equal(most_detailed(crops, 1), crops[1:2])
