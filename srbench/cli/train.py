"""`srbench train`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from srbench.cli.shell import device_option
from srbench.files import user_path
from srbench.training.settings import DEFAULT_STEPS, TrainSettings

PATH = click.Path(path_type=Path)
COUNT, SIZE = click.IntRange(min=0), click.IntRange(min=1)
POSITIVE = click.FloatRange(min=0, min_open=True)


def setting(flag: str, kind: Any, text: str, **more: Any) -> Callable[[Any], Any]:
    """An option whose default is that of the TrainSettings field with its name."""
    default = getattr(TrainSettings, flag.removeprefix("--").replace("-", "_"))
    return click.option(flag, type=kind, default=default, show_default=True, help=text, **more)


@click.command("train")
@click.argument("method")
@click.option("--data", type=PATH, required=True, metavar="DIR", help="HR images, in any subfolders.")
@click.option("--out", type=PATH, required=True, metavar="DIR", help="Where weights, card and curves go.")
@setting("--scale", int, "The upscaling factor.")
@setting("--init", PATH, "Start from these weights, written by an earlier training.", metavar="FILE")
@setting(
    "--steps", COUNT, f"Pixel-stage steps; 0 skips it.  [default: {DEFAULT_STEPS['pixel']}]", metavar="N"
)
@setting("--batch", SIZE, "Crops in a pixel-stage step.", metavar="N")
@setting("--crop", click.IntRange(min=2), "Their side, in LR pixels.", metavar="N")
@setting("--rate", POSITIVE, "The pixel stage's peak learning rate.", metavar="RATE")
@setting(
    "--adversarial-steps",
    COUNT,
    f"Adversarial steps, for methods with that stage; 0 skips it.  [default: {DEFAULT_STEPS['adversarial']}]",
    metavar="N",
)
@setting("--adversarial-batch", SIZE, "Crops in an adversarial step.", metavar="N")
@setting("--adversarial-crop", SIZE, "Their side, in LR pixels.", metavar="N")
@setting("--adversarial-rate", POSITIVE, "That stage's peak learning rate.", metavar="RATE")
@setting("--minutes", POSITIVE, "A time budget for all stages, in place of the default steps.", metavar="N")
@setting("--holdout", str, "Validate on the images that match; repeatable.", multiple=True, metavar="GLOB")
@setting("--data-name", str, "What the card calls the data.  [default: the folder's name]")
@setting("--data-terms", str, "The data's terms of use, for the card.")
@setting("--seed", COUNT, "Seeds the first weights and the crops.", metavar="N")
@device_option
def train_command(**options: Any) -> None:
    """Train a supervised METHOD. Repeat the command to continue after an interruption."""
    from srbench.training.trainer import train

    for name in ("data", "out", "init"):
        options[name] = options[name] and user_path(options[name])
    click.echo(train(TrainSettings(**options)))
