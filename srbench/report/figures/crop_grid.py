"""The crops as one figure, for a paper."""

import math

from matplotlib.figure import Figure

from srbench.hookspecs import Pixels
from srbench.report.figures.gallery import Scene
from srbench.report.figures.style import shorten

MAX_COLUMNS = 8
CROP_INCHES = 1.15
CAPTION_INCHES = 0.26
LONGEST_NAME = 18


def crop_grid(scenes: list[Scene]) -> Figure:
    """Each scene starts a new row, with HR, the input, and then each method's output."""
    crops_per_scene = 2 + len(scenes[0].crop.outputs)
    rows_per_scene = math.ceil(crops_per_scene / MAX_COLUMNS)
    columns = math.ceil(crops_per_scene / rows_per_scene)
    height = (CROP_INCHES + CAPTION_INCHES) * rows_per_scene * len(scenes)
    figure = Figure(figsize=(CROP_INCHES * columns, height))
    margins = {"left": 0.005, "right": 0.995, "top": 1, "bottom": CAPTION_INCHES / height}
    grid = figure.add_gridspec(rows_per_scene * len(scenes), columns, wspace=0.04, hspace=0.24, **margins)
    for scene_index, scene in enumerate(scenes):
        for index, (caption, pixels) in enumerate(_captioned_crops(scene)):
            row, column = divmod(index, columns)
            axes = figure.add_subplot(grid[scene_index * rows_per_scene + row, column])
            # Repeated pixels stay sharp in any viewer.
            axes.imshow(pixels.repeat(4, 0).repeat(4, 1), interpolation="none")
            axes.set_axis_off()
            axes.text(0.5, -0.02, caption, transform=axes.transAxes, ha="center", va="top", fontsize=6.5)
    return figure


def _captioned_crops(scene: Scene) -> list[tuple[str, Pixels]]:
    crops = [(f"HR\n{shorten(scene.image, LONGEST_NAME)}", scene.crop.hr), ("Input\n", scene.crop.lr)]
    for name, output in scene.crop.outputs.items():
        crops.append((f"{shorten(name, LONGEST_NAME)}\n{scene.psnr(name):.2f} dB", output))
    return crops
