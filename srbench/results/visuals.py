"""The crops and spectra that a run keeps for its report, and their place in the run folder."""

import hashlib
import json
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from srbench.errors import InputError
from srbench.files import read_json, write_json
from srbench.hookspecs import Pixels
from srbench.images.pixels import read_image, write_png

FOLDER = "visuals"
INDEX = "index.json"


@dataclass(frozen=True, order=True)
class Window:
    """A square of one HR image."""

    hr_sha256: str
    top: int
    left: int
    side: int


@dataclass(frozen=True)
class Crop:
    """What one window shows in the HR image, in the input and in each method's output."""

    window: Window
    hr: Pixels
    lr: Pixels
    """The input, enlarged to the size of `hr` by repeating each pixel."""
    outputs: dict[str, Pixels]
    """By method."""


@dataclass(frozen=True)
class Visuals:
    """The crops and the mean radial power spectra of one data set."""

    dataset: str
    crops: list[Crop]
    frequencies: list[float]
    hr_spectrum: list[float]
    spectra: dict[str, list[float]]
    """By method."""


def write_visuals(run_folder: Path, manifest: dict[str, Any], all_visuals: list[Visuals]) -> None:
    folder = run_folder / FOLDER
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    (folder / ".gitignore").write_text("*\n")  # the data sets' terms of use cover the crops
    index = []
    for number, visuals in enumerate(all_visuals):
        crops: list[dict[str, Any]] = []
        for crop in visuals.crops:
            file = f"{number}-{len(crops)}.png"
            # One picture for each window: HR on top, then the input, then each method's output.
            write_png(folder / file, np.vstack([crop.hr, crop.lr, *crop.outputs.values()]))
            crops.append({"file": file, "window": asdict(crop.window), "methods": list(crop.outputs)})
        index.append({**vars(visuals), "crops": crops})
    write_json(folder / INDEX, {"run": _stamp(manifest), "datasets": index})


def read_visuals(run_folder: Path, manifest: dict[str, Any]) -> dict[str, Visuals]:
    """The visuals by data set. It is empty if the folder has none, or has those of another run."""
    folder = run_folder / FOLDER
    if not (folder / INDEX).exists():
        return {}
    try:
        index = read_json(folder / INDEX)
        if index["run"] != _stamp(manifest):
            return {}
        by_dataset = {}
        for stored in index["datasets"]:
            crops = [_read_crop(folder, **crop) for crop in stored["crops"]]
            by_dataset[stored["dataset"]] = Visuals(**stored | {"crops": crops})
        return by_dataset
    except (InputError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{folder} is damaged ({error}). Delete it to report without crops.") from error


def _stamp(manifest: dict[str, Any]) -> str:
    """A hash that ties the visuals to their run.

    Git ignores the visuals, so a checkout can replace a run's other files and leave older visuals behind.
    The hash is of run.json as it is stored, so that a field added to the typed records does not change it.
    """
    parts = [manifest[key] for key in ("started", "methods", "datasets")]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _read_crop(folder: Path, file: str, window: dict[str, Any], methods: list[str]) -> Crop:
    hr, lr, *outputs = np.vsplit(read_image(folder / Path(file).name), 2 + len(methods))
    return Crop(Window(**window), hr, lr, dict(zip(methods, outputs, strict=True)))
