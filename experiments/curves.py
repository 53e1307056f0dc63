"""Draws the learning curves of UMGSR's losses and of DSCSRGAN's activations, as curves.png.

Its one argument is the folder into which umgsr-ablations.sh and dscsrgan-blocks.sh wrote their results.
"""

import sys
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import srbench

# Each UMGSR fit's name in the run, and its label in the plot.
LOSSES = {
    "umgsr:loss=mse:steps=200": "MSE",
    "umgsr:loss=mse+perceptual:steps=200": "MSE + perceptual",
    "umgsr:steps=200": "Total",
}
# Each names one DSCSRGAN training, whose curves are in arms/NAME.
ACTIVATIONS = ["leakyrelu", "leakyrelu-seed1", "prelu", "tanhshrink", "softsign"]
# A fit's loss is noisy, so each point is the mean over this many steps.
STEPS_IN_A_POINT = 20


def draw_losses(axes: Axes, claims: Path) -> None:
    curves = srbench.load(claims / "umgsr-ablations").curves
    for method, label in LOSSES.items():
        points = curves[(curves["method"] == method) & (curves["loss"] == "mse")]
        means = points.groupby((points["step"] - 1) // STEPS_IN_A_POINT)["value"].mean()
        axes.plot((means.index + 1) * STEPS_IN_A_POINT, means, label=label)
    axes.set(title="UMGSR: the MSE term under each loss", ylabel="MSE on the training crops")


def draw_activations(axes: Axes, claims: Path) -> None:
    for activation in ACTIVATIONS:
        curves = pd.read_csv(claims / "arms" / activation / "curves.csv")
        points = curves[curves["series"] == "validation psnr"]
        axes.plot(points["step"], points["value"], label=activation)
    axes.set(title="DSCSRGAN: each activation", ylabel="Validation PSNR (dB)")


def main(claims: Path) -> None:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    for axes, draw in zip(figure.subplots(1, 2), (draw_losses, draw_activations), strict=True):
        draw(axes, claims)
        axes.set_xlabel("Step")
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False)
    figure.savefig(claims / "curves.png", dpi=110)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
