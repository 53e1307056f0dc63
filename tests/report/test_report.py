import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

import srbench
from helpers import add_timings, method, photo, run_into, save, sharp
from srbench.report.figures.trade_off import pareto_front
from srbench.results.visuals import read_visuals

SCRIPT = "<script>alert(1)</script>$x$"
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def titles(path):
    return re.findall(r"<h3>(.*?)</h3>", Path(path).read_text("utf-8"))


@pytest.fixture
def run(photos):
    methods = [
        "nearest",
        "bicubic",
        "ibp",
        "zssr:steps=2",
        srbench.wrap(sharp, SCRIPT),
        method("x", lambda lr: 1 / 0),
    ]
    return add_timings(run_into("run", methods, photos).folder, [0.1, 0.2], [1, 1])


@pytest.fixture
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.mark.slow
@pytest.mark.parametrize("width", [1366, 390])
def test_the_page_sorts_and_slides_with_no_error_and_no_request(run, browser, width):
    page, heard = browser.new_page(viewport={"width": width, "height": 800}), []
    for event in ("console", "pageerror", "dialog", "request"):
        page.on(event, lambda item: heard.append(getattr(item, "url", str(item))))
    address = srbench.write_report(run).resolve().as_uri()
    page.goto(address)

    def methods():
        return page.locator("tbody td:first-child").all_inner_texts()

    page.get_by_role("button", name="PSNR").click()
    best_first = methods()
    page.get_by_role("button", name="PSNR").click()
    assert (best_first[-2:], methods()[0], methods()[-1]) == (["nearest", "x"], "nearest", "x")
    assert SCRIPT in best_first

    left = page.locator(".slider .left")
    page.locator(".slider").click(
        position={"x": page.locator(".slider").bounding_box()["width"] / 5, "y": 50}
    )
    hidden_share = re.search(r"([\d.]+)%", left.evaluate("e => getComputedStyle(e).clipPath"))[1]
    assert float(hidden_share) == pytest.approx(80, abs=4)
    page.locator(".places button").last.click()
    tile = page.locator(".tiles:visible .tile[data-name=nearest]")
    tile.click()
    assert left.get_attribute("src") == tile.locator(".pixels").get_attribute("src")
    page.get_by_label("Error maps").check()
    assert left.get_attribute("src") == tile.locator(".error").get_attribute("src")

    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert [item for item in heard if not item.startswith("data:")] == [address]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["pdf", "png"])
def test_a_default_run_gives_every_plot_and_they_export(run, cli, kind):
    assert cli("report", run, "--figures", "paper", "--figure-format", kind).stdout == "report.html\n"
    assert titles("report.html")[1:] == [
        *("Where the methods differ most", "Quality against throughput", "Quality against size"),
        *("Perception against distortion", "Each image against bicubic", "Power spectra", "Zero-shot fits"),
    ]
    names = ["crops", "curves", "differences", "parameters", "perception", "spectra", "throughput"]
    assert sorted(path.name for path in Path("paper").iterdir()) == [
        f"photos-{name}.{kind}" for name in names
    ]
    assert Path(f"paper/photos-crops.{kind}").read_bytes()[1:4] == kind.upper().encode()


@pytest.mark.slow
def test_a_run_without_its_visuals_still_reports(run):
    shutil.rmtree("run/visuals")
    assert "Where the methods differ most" not in titles(srbench.write_report(run))
    assert "There are no crops" in Path("report.html").read_text("utf-8")


@pytest.mark.slow
def test_the_first_crop_is_where_the_methods_differ_even_in_a_flat_corner(tmp_path):
    def blotted(lr):
        sr = sharp(lr)
        sr[..., 250:290, 10:50] += 0.4 * (lr.shape[3] == 80)
        return sr

    for index in range(20):
        pixels = photo("astronaut", 300, 320 if index == 13 else 300, top=index).copy()
        pixels[200:, :120] = 60
        save(tmp_path / f"set/{index}.bmp", pixels)
    run_into("run", ["bicubic", method("blotted", blotted)], "set")
    page = srbench.write_report("run").read_text("utf-8")
    assert re.search(r'<button aria-pressed="false">(\w+)<', page)[1] == "13"
    left, top = map(int, re.search(r"x (\d+), y (\d+)", page).groups())
    assert (left <= 10, top <= 250 < top + 96) == (True, True)
    assert len(read_visuals(Path("run"), srbench.load("run").manifest)["set"].crops) <= 12


@pytest.mark.slow
def test_a_crop_holds_the_output_s_own_pixels(photos):
    results = run_into("run", "ibp,nearest", photos, save_images=True)
    names = {
        each["hr_sha256"]: name for name, each in results.manifest["datasets"]["photos"]["images"].items()
    }
    for crop in read_visuals(results.folder, results.manifest)["photos"].crops:
        window = crop.window
        whole = np.asarray(Image.open(f"run/images/ibp/photos/{names[window.hr_sha256]}.png"))
        assert np.array_equal(
            crop.outputs["ibp"], whole[window.top :, window.left :][: window.side, : window.side]
        )
        assert np.array_equal(crop.lr, crop.outputs["nearest"])


@pytest.mark.slow
def test_separate_runs_share_their_crops(photos):
    page = srbench.write_report([run_into(name, name, photos) for name in ("bicubic", "ibp")]).read_text(
        "utf-8"
    )
    assert re.findall(r'data-name="(\w+)"', page)[:4] == ["HR", "Input", "ibp", "bicubic"]


@pytest.mark.slow
def test_infinite_scores_and_tiny_images_report(tmp_path):
    save(tmp_path / "set/flat.png", np.full((20, 20, 3), 77, np.uint8))
    page = srbench.write_report(run_into("run", "bicubic,nearest", "set"), figures="paper").read_text("utf-8")
    assert 'data-value="Infinity">inf<' in page


@pytest.mark.parametrize("seed", range(5))
def test_the_pareto_front_is_the_points_that_none_beats(seed):
    points = [tuple(point) for point in np.random.default_rng(seed).integers(8, size=(15, 2)).tolist()]
    unbeaten = {p for p in points if not any(q != p and q[0] <= p[0] and q[1] >= p[1] for q in points)}
    assert set(pareto_front(points, (-1, 1))) == unbeaten


@pytest.mark.slow
def test_another_run_s_visuals_are_not_shown_and_their_lack_is_named(photos):
    runs = [
        run_into(name, f"{name}:label={label}", photos)
        for name, label in (("ibp", "a"), ("nearest", "a"), ("bicubic", "b"))
    ]
    shutil.copytree("nearest/visuals", "ibp/visuals", dirs_exist_ok=True)
    assert "No crops were kept for a." in srbench.write_report([runs[0], runs[2]]).read_text("utf-8")
