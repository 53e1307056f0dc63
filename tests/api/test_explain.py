import pytest

import srbench
from helpers import assert_refused, bicubic

pytestmark = pytest.mark.usefixtures("standard_data")


@pytest.mark.parametrize(
    ("claimed", "verdict"),
    [
        (26.69, "Nearest: rgb, 26.69 dB"),
        (28.42, "Nearest: y-classic, 28.42 dB"),
        (28.40, "Nearest: mod-12-crop, 28.40 dB"),
        (0.8232, "Nearest: skimage-ssim, 0.8232"),
        (30.0, "No convention comes within 0.05 dB"),
    ],
)
@pytest.mark.slow
def test_the_last_line_is_the_verdict(cli, claimed, verdict):
    result = cli("explain", "--method", "bicubic", "--dataset", "set5", "--claimed", claimed)
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, verdict)


@pytest.mark.slow
def test_each_protocol_scores_as_in_a_run_and_each_mistake_has_its_known_size():
    scores = srbench.explain("bicubic", "set14", 26).scores.set_index("convention")
    for protocol in ("y", "pirm", "edsr-div2k"):
        assert scores["psnr"][protocol] == bicubic("set14", protocol=protocol).summary["psnr"][0]
    gaps = scores[["psnr", "ssim"]] - scores.loc["y", ["psnr", "ssim"]]
    assert gaps["psnr"]["full-range-y"] == pytest.approx(-1.32, abs=0.02)
    assert gaps["psnr"]["y-classic"] == pytest.approx(-0.1, abs=0.01)
    assert gaps["psnr"]["opencv-lr"] == pytest.approx(-1, abs=0.3)
    assert gaps["ssim"]["skimage-ssim"] == pytest.approx(0.015, abs=0.01)
    assert gaps["ssim"]["downsampled-ssim"] == pytest.approx(0.08, abs=0.03)


def test_saved_outputs_are_explained_without_the_mistakes_in_making_lr(fixtures):
    found = srbench.explain(f"outputs:path={fixtures}/oracles/rcan/x4", "set5", 32.63)
    assert found.nearest == "y"
    assert "opencv-lr" not in set(found.scores["convention"])


def test_a_claim_that_is_no_score_is_refused(cli):
    assert_refused(
        cli("explain", "--method", "bicubic", "--dataset", "set5", "--claimed", "nan"), "--claimed"
    )
