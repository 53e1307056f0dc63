"""Finds the HR images in folders as people have them."""

import logging
import re
from collections import defaultdict
from pathlib import Path

from srbench.errors import InputError
from srbench.files import user_path

log = logging.getLogger(__name__)

# Formats that Pillow may lack are listed too, so that such a file is an error and not a silent omission.
SUFFIXES = {".png", ".bmp", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".webp", ".gif", ".ppm", ".pgm"} | {
    ".pnm", ".jp2", ".avif", ".heic", ".heif", ".jxl", ".tga", ".exr",
}  # fmt: skip
HR_MARK = re.compile(r"(?<=.)[_-](HR|GT)$", re.IGNORECASE)
LR_MARK = re.compile(r"(?<=.)([_-]LR|[_-]?x[2348])$", re.IGNORECASE)
LR_FOLDER = re.compile(r"(.*[_-])?LR([_-].*|bic.*)?", re.IGNORECASE)
HR_FOLDER = re.compile(r"(.*[_-])?(HR|GT)", re.IGNORECASE)


def existing_folder(path: str | Path) -> Path:
    folder = user_path(path)
    if not folder.is_dir():
        raise InputError(f"There is no folder at {folder}. Check the path.")
    return folder


def images_below(folder: Path) -> list[Path]:
    """Every image in a folder and its subfolders."""
    images, subfolders = _contents(folder)
    return images + [image for subfolder in subfolders for image in images_below(subfolder)]


def hr_images(folder: Path) -> dict[str, Path]:
    """The images that a folder offers as a data set, by name."""
    images, subfolders = _contents(folder)
    marked = [subfolder for subfolder in subfolders if HR_FOLDER.fullmatch(subfolder.name)]
    if images and marked:
        raise InputError(f"{folder} has images of its own and in {marked[0].name}. Keep one set in a folder.")
    if images:
        if skipped := [subfolder.name for subfolder in subfolders if images_below(subfolder)]:
            log.warning(
                "Only the images at the top of %s are scored, not those in %s.", folder, ", ".join(skipped)
            )
        return _by_name(folder, images)
    if len(inner := marked or subfolders) == 1:
        if LR_FOLDER.fullmatch(inner[0].name):
            raise InputError(f"{folder} holds only {inner[0].name}, which looks like LR. Give the HR folder.")
        if len(subfolders) > 1:
            log.warning("Scoring against %s. LR is made from it, not read from beside it.", inner[0])
        return hr_images(inner[0])
    if not subfolders:
        raise InputError(f"{folder} holds no images. Give a folder of HR images.")
    names = ", ".join(subfolder.name for subfolder in subfolders)
    raise InputError(f"{folder} holds several folders ({names}). Give the one with the HR images.")


def _contents(folder: Path) -> tuple[list[Path], list[Path]]:
    visible = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))
    subfolders = [path for path in visible if path.is_dir()]
    return [path for path in visible if path.suffix.lower() in SUFFIXES and not path.is_dir()], subfolders


def _by_name(folder: Path, images: list[Path]) -> dict[str, Path]:
    files: dict[str, list[Path]] = defaultdict(list)
    for image in images:
        files[HR_MARK.sub("", image.stem)].append(image)
    if twins := [name for name in files if LR_MARK.search(name) and LR_MARK.sub("", name) in files]:
        log.warning(
            "%s: LR is made from the HR files; the %d LR files there are not used.", folder, len(twins)
        )
    if doubled := [" and ".join(path.name for path in paths) for paths in files.values() if len(paths) > 1]:
        raise InputError(f"{folder} has files that share a name: {'; '.join(doubled)}. Keep one of each.")
    return {name: files[name][0] for name in sorted(files.keys() - set(twins))}
