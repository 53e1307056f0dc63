"""`srbench train`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from srbench.cli.options import device_option
from srbench.files import user_path
from srbench.training.settings import DEFAULT_STEPS, TrainSettings

PATH = click.Path(path_type=Path)
COUNT = click.IntRange(min=0)
SIZE = click.IntRange(min=1)
POSITIVE = click.FloatRange(min=0, min_open=True)


def setting(flag: str, kind: Any, help_text: str, **more: Any) -> Callable[[Any], Any]:
    """An option that takes its default from the field of TrainSettings with the same name."""
    default = getattr(TrainSettings, flag.removeprefix("--").replace("-", "_"))
    return click.option(flag, type=kind, default=default, show_default=True, help=help_text, **more)


@click.command("train")
@click.argument("method")
@click.option("--data", type=PATH, required=True, metavar="DIR", help="The HR images, in any subfolders.")
@click.option(
    "--out",
    type=PATH,
    required=True,
    metavar="DIR",
    help="The folder for the weights and the training's records.",
)
@setting("--scale", int, "The upscaling factor.")
@setting("--init", PATH, "Start from these weights, written by an earlier training.", metavar="FILE")
@setting(
    "--steps",
    COUNT,
    f"Steps of the pixel stage; 0 skips it.  [default: {DEFAULT_STEPS['pixel']}]",
    metavar="N",
)
@setting("--batch", SIZE, "The pixel stage's batch size.", metavar="N")
@setting("--crop", click.IntRange(min=2), "The pixel stage's crop size, in LR pixels.", metavar="N")
@setting("--rate", POSITIVE, "The pixel stage's peak learning rate.", metavar="RATE")
@setting(
    "--adversarial-steps",
    COUNT,
    "Steps of the adversarial stage, if the method has one; 0 skips it.  "
    f"[default: {DEFAULT_STEPS['adversarial']}]",
    metavar="N",
)
@setting("--adversarial-batch", SIZE, "The adversarial stage's batch size.", metavar="N")
@setting("--adversarial-crop", SIZE, "The adversarial stage's crop size, in LR pixels.", metavar="N")
@setting("--adversarial-rate", POSITIVE, "The adversarial stage's peak learning rate.", metavar="RATE")
@setting("--minutes", POSITIVE, "A time budget for all stages, in place of the default steps.", metavar="N")
@setting(
    "--holdout",
    str,
    "Hold out the matching images for validation. Can be repeated.",
    multiple=True,
    metavar="GLOB",
)
@setting("--data-name", str, "The data's name, stored with the weights.  [default: the folder's name]")
@setting("--data-terms", str, "The data's terms of use, stored with the weights.")
@setting("--seed", COUNT, "The seed for the initial weights and the crops.", metavar="N")
@device_option
def train_command(**options: Any) -> None:
    """Train a supervised METHOD. Repeat the command to continue after an interruption."""
    from srbench.training.trainer import train

    for name in ("data", "out", "init"):
        if options[name] is not None:
            options[name] = user_path(options[name])
    click.echo(train(TrainSettings(**options)))
