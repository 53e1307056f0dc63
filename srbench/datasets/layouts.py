"""Finds a folder's HR images, and pairs them by name with any LR images that it brings."""

import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from srbench.datasets.folders import contents, folders_below, images_below
from srbench.errors import InputError, some
from srbench.hookspecs import ImageFiles

log = logging.getLogger(__name__)

HR_MARK = re.compile(r"(?<=.)(_SRF_\d)?[_-](HR|GT)([_-]x\d)?$|^(HR|GT)[_-](?=.)", re.IGNORECASE)
LR_MARK = re.compile(
    r"(?<=.)((_SRF_\d|[_-]?x\d)?[_-](LR|LQ)\d?|([_-]LR(BI)?)?[_-]?x[2348])$|^(LR|LQ)[_-](?=.)", re.IGNORECASE
)
# DIV2K's mild, difficult and wild LR, as in `0001x4w1`.
TRACK_MARK = re.compile(r"x4[mdw]\d?$")
HR_FOLDER = re.compile(r"(.*[_-])?(HR|GT)|original|GTmod\d+", re.IGNORECASE)
LR_FOLDER = re.compile(r"(.*[_-])?(LR|LQ)([_-].*|bic.*|x\d)?|\dx_downsampled", re.IGNORECASE)
SCALE_MARK = re.compile(r"(?:x|SRF_|LR)([2348])(?![0-9a-z])|(?<!\d)([2348])x(?![0-9a-z])", re.IGNORECASE)


def find_images(folder: Path, scale: int) -> dict[str, ImageFiles]:
    """Each image's name, with its HR file or its (HR, LR) files."""
    images, subfolders = contents(folder)
    marked = [subfolder for subfolder in subfolders if HR_FOLDER.fullmatch(subfolder.name)]
    if images and [each for each in marked if each.name.lower() != "original"]:
        raise InputError(f"{folder} has images of its own and in {marked[0].name}. Keep one set in a folder.")
    lr_folders = [subfolder for subfolder in subfolders if LR_FOLDER.fullmatch(subfolder.name)]
    if images:
        if skipped := [each.name for each in subfolders if each not in lr_folders and images_below(each)]:
            log.warning(
                "Only the images at the top of %s are scored, not those in %s.", folder, some(skipped)
            )
        return _paired(folder, images, _lr_images(folder, lr_folders, scale), scale)
    if marked:
        lr = _lr_images(folder, lr_folders, scale)
        inner = _hr_folder(folder, marked, with_lr=bool(lr))
        if len(marked) > 1:
            log.info("Scoring against %s.", inner)
        if not lr:
            return find_images(inner, scale)
        hr = [files if isinstance(files, Path) else files[0] for files in find_images(inner, scale).values()]
        return _paired(folder, hr, lr, scale)
    return find_images(_only_subfolder(folder, subfolders, scale), scale)


def _hr_folder(folder: Path, marked: list[Path], *, with_lr: bool) -> Path:
    """BasicSR keeps two. Its LR pairs with GTmod12, and its `original` has the standard crop."""
    fitting = [each for each in marked if each.name.lower().startswith("gtmod") == with_lr] or marked
    fitting = [each for each in fitting if each.name.lower() != "original"] or fitting
    if len(fitting) > 1:
        raise _several(folder, fitting)
    return fitting[0]


def _only_subfolder(folder: Path, subfolders: list[Path], scale: int) -> Path:
    if not subfolders:
        raise InputError(f"{folder} holds no images. Give a folder of HR images.")
    if all(scale_in(subfolder.name) for subfolder in subfolders):
        for wanted in (scale, 4):  # SelfExSR has one for each scale, and x4's serves any other
            subfolders = [each for each in subfolders if scale_in(each.name) == wanted] or subfolders
    if len(subfolders) > 1:
        raise _several(folder, subfolders)
    if LR_FOLDER.fullmatch(subfolders[0].name):
        raise InputError(
            f"{folder} holds only {subfolders[0].name}, which looks like LR. Give the HR folder."
        )
    return subfolders[0]


def _several(folder: Path, subfolders: list[Path]) -> InputError:
    names = some([subfolder.name for subfolder in subfolders])
    return InputError(f"{folder} holds several folders ({names}). Give the one with the HR images.")


def _lr_images(folder: Path, lr_folders: list[Path], scale: int) -> list[Path]:
    """The images of the one LR folder that is for this scale, or for none in particular."""
    found = {
        below: images
        for lr_folder in lr_folders
        for below in folders_below(lr_folder)
        if scale_in(below.relative_to(folder).as_posix()) in (scale, None) and (images := contents(below)[0])
    }
    if len(found) > 1:
        names = some([below.relative_to(folder).as_posix() for below in found])
        raise InputError(f"{folder} has several LR folders ({names}). Keep one, or give its HR folder alone.")
    if not found and (others := [each.name for each in lr_folders if images_below(each)]):
        log.info("%s has LR for another scale only, in %s. It is left out.", folder, some(others))
    return next(iter(found.values()), [])


def _paired(folder: Path, images: list[Path], lr_images: list[Path], scale: int) -> dict[str, ImageFiles]:
    twins = _lr_twins(images)
    hr = _by_name((image for image in images if image not in twins), HR_MARK)
    lr: dict[str, list[Path]] = defaultdict(list)
    for image in lr_images or sorted(twins):
        if lr_images and _name(image, HR_MARK) in hr:
            lr[_name(image, HR_MARK)].append(image)
        elif _is_for(image, scale):
            lr[_name(image, LR_MARK)].append(image)
    if twins and not lr:
        log.info("%s has LR for another scale only, such as %s. It is left out.", folder, min(twins).name)
    faults = {
        "files that share a name": [
            " and ".join(path.name for path in paths) for paths in (*hr.values(), *lr.values()) if paths[1:]
        ],
        "HR with no LR": [paths[0].name for name, paths in hr.items() if lr and name not in lr],
        "LR with no HR": [paths[0].name for name, paths in lr.items() if name not in hr],
    }
    if said := [f"{fault}: {some(names)}" for fault, names in faults.items() if names]:
        raise InputError(f"{folder} has {'; and '.join(said)}. Keep one HR, and one LR or none, for each.")
    return {name: (hr[name][0], lr[name][0]) if lr else hr[name][0] for name in sorted(hr)}


def lr_copies(folder: Path, images: list[Path]) -> set[Path]:
    """Those of a folder's images, at any depth, that are named or filed as the LR of another."""
    filed = {path for path in images if any(map(LR_FOLDER.fullmatch, path.parent.relative_to(folder).parts))}
    names = {_name(image, HR_MARK) for image in images if image not in filed}
    return _lr_twins(images) | {
        image for image in filed if {_name(image, mark) for mark in (LR_MARK, TRACK_MARK)} & names
    }


def _lr_twins(images: list[Path]) -> set[Path]:
    """`ax4.png` is LR only beside an `a.png`. `a_LR.png` is LR wherever any image has such a twin."""
    names = {_name(image, HR_MARK) for image in images}
    twins = {
        image
        for image in images
        if LR_MARK.search(image.stem) and not HR_MARK.search(image.stem) and _name(image, LR_MARK) in names
    }
    return twins and twins | set(filter(_says_lr, images))


def _by_name(images: Iterable[Path], mark: re.Pattern[str]) -> dict[str, list[Path]]:
    files = defaultdict(list)
    for image in images:
        files[_name(image, mark)].append(image)
    return dict(files)


def _name(image: Path, mark: re.Pattern[str]) -> str:
    # macOS stores an accent apart from its letter.
    return unicodedata.normalize("NFC", mark.sub("", image.stem, count=1))


def _says_lr(image: Path) -> bool:
    return bool((mark := LR_MARK.search(image.stem)) and "l" in mark[0].lower())


def _is_for(lr_image: Path, scale: int) -> bool:
    mark = LR_MARK.search(lr_image.stem)
    return not mark or scale_in(mark[0]) in (scale, None)


def scale_in(text: str) -> int | None:
    mark = SCALE_MARK.search(text)
    return int(mark[1] or mark[2]) if mark else None
