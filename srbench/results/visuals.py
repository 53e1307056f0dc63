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

FOLDER, INDEX = "visuals", "index.json"


@dataclass(frozen=True, order=True)
class Window:
    """A square of one HR image."""

    hr_sha256: str
    top: int
    left: int
    side: int


@dataclass(frozen=True)
class Crop:
    window: Window
    hr: Pixels
    lr: Pixels
    """With each pixel repeated, to HR's size."""
    outputs: dict[str, Pixels]


@dataclass(frozen=True)
class Visuals:
    """One data set's."""

    dataset: str
    crops: list[Crop]
    frequencies: list[float]
    hr_spectrum: list[float]
    spectra: dict[str, list[float]]


def write_visuals(run_folder: Path, manifest: dict[str, Any], all_visuals: list[Visuals]) -> None:
    folder = run_folder / FOLDER
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    (folder / ".gitignore").write_text("*\n")  # the crops are the data sets' pixels, under their terms
    index = []
    for number, visuals in enumerate(all_visuals):
        crops: list[dict[str, Any]] = []
        for crop in visuals.crops:
            file = f"{number}-{len(crops)}.png"
            write_png(folder / file, np.vstack([crop.hr, crop.lr, *crop.outputs.values()]))
            crops.append({"file": file, "window": asdict(crop.window), "methods": list(crop.outputs)})
        index.append({**vars(visuals), "crops": crops})
    write_json(folder / INDEX, {"run": _stamp(manifest), "datasets": index})


def read_visuals(run_folder: Path, manifest: dict[str, Any]) -> dict[str, Visuals]:
    """By data set. Empty where the run was kept without them, or they are another run's."""
    folder = run_folder / FOLDER
    if not (folder / INDEX).exists():
        return {}
    try:
        index = read_json(folder / INDEX)
        return {
            entry["dataset"]: Visuals(**entry | {"crops": [_read_crop(folder, **c) for c in entry["crops"]]})
            for entry in index["datasets"]
            if index["run"] == _stamp(manifest)
        }
    except (InputError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{folder} is damaged ({error}). Delete it to report without crops.") from error


def _stamp(manifest: dict[str, Any]) -> str:
    """Git replaces a committed run's files, and leaves the visuals that it ignores as they were."""
    return hashlib.sha256(
        json.dumps([manifest[key] for key in ("started", "methods", "datasets")]).encode()
    ).hexdigest()


def _read_crop(folder: Path, file: str, window: dict[str, Any], methods: list[str]) -> Crop:
    hr, lr, *outputs = np.vsplit(read_image(folder / Path(file).name), 2 + len(methods))
    return Crop(Window(**window), hr, lr, dict(zip(methods, outputs, strict=True)))
