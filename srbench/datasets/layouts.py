"""Finds the HR images in a folder, and pairs them by name with any LR images that it has.

A "mark" is the part of a file's name that says whether it is HR or LR, or for which scale. Two files make a
pair if their names are the same without their marks. docs/datasets.md lists the layouts.
"""

import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Container
from pathlib import Path

from srbench.datasets.folders import folders_below, images_and_subfolders, images_below
from srbench.errors import InputError, short_list
from srbench.hookspecs import ImageFiles

log = logging.getLogger(__name__)

# As in `a_HR`, `a_GT`, `a_HR_x4`, `a_SRF_4_HR` and `hr_a`.
HR_MARK = re.compile(r"(?<=.)(_SRF_\d)?[_-](HR|GT)([_-]x\d)?$|^(HR|GT)[_-](?=.)", re.IGNORECASE)
# As in `a_LR`, `a_LQ`, `a_LR4`, `a_SRF_4_LR`, `ax4`, `a_LRBI_x4` and `lr_a`.
LR_MARK = re.compile(
    r"(?<=.)((_SRF_\d|[_-]?x\d)?[_-](LR|LQ)\d?|([_-]LR(BI)?)?[_-]?x[2348])$|^(LR|LQ)[_-](?=.)", re.IGNORECASE
)
# The `x4` of `a_x4`.
SCALE_SUFFIX = re.compile(r"(?<=[_-])x[2348]$", re.IGNORECASE)
# The LR images of DIV2K's mild, difficult and wild tracks, as in `0001x4w1`.
TRACK_MARK = re.compile(r"x4[mdw]\d?$")
# As in `HR`, `DIV2K_valid_HR`, `original` and `GTmod12`.
HR_FOLDER = re.compile(r"(.*[_-])?(HR|GT)|original|GTmod\d+", re.IGNORECASE)
# As in `LR`, `LR_bicubic`, `LRbicx4` and `4x_downsampled`.
LR_FOLDER = re.compile(r"(.*[_-])?(LR|LQ)([_-].*|bic.*|x\d)?|\dx_downsampled", re.IGNORECASE)
# As in `x4`, `SRF_4`, `LR4` and `4x`.
SCALE_MARK = re.compile(r"(?:x|SRF_|LR)([2348])(?![0-9a-z])|(?<!\d)([2348])x(?![0-9a-z])", re.IGNORECASE)


def find_images(folder: Path, scale: int) -> dict[str, ImageFiles]:
    """Each image's name, with its HR file or its (HR, LR) files."""
    images, subfolders = images_and_subfolders(folder)
    hr_folders = [subfolder for subfolder in subfolders if HR_FOLDER.fullmatch(subfolder.name)]
    lr_folders = [subfolder for subfolder in subfolders if LR_FOLDER.fullmatch(subfolder.name)]
    if images:
        if not all(_is_named_original(hr_folder) for hr_folder in hr_folders):
            raise InputError(
                f"{folder} has images both of its own and in {hr_folders[0].name}. "
                "Keep each data set in a separate folder."
            )
        _warn_of_skipped(folder, [subfolder for subfolder in subfolders if subfolder not in lr_folders])
        return _pair_by_name(folder, images, _images_in_lr_folder(folder, lr_folders, scale), scale)
    if hr_folders:
        return _find_in_hr_and_lr_folders(folder, hr_folders, lr_folders, scale)
    return find_images(_only_subfolder(folder, subfolders, scale), scale)


def split_files(files: ImageFiles) -> tuple[Path, Path | None]:
    """An image's HR file, and its LR file or None."""
    return files if isinstance(files, tuple) else (files, None)


def lr_copies(folder: Path, images: list[Path]) -> set[Path]:
    """Those of a folder's images, at any depth, whose name or folder shows them to be another one's LR."""
    in_lr_folders = {image for image in images if is_in_lr_folder(image.parent, folder)}
    hr_names = {_without_mark(image, HR_MARK) for image in images if image not in in_lr_folders}
    copies = _lr_images_among(images)
    for image in in_lr_folders:
        if _hr_name_for(image, hr_names) in hr_names or _without_mark(image, TRACK_MARK) in hr_names:
            copies.add(image)
    return copies


def is_in_lr_folder(folder: Path, root: Path) -> bool:
    """Whether `folder`, or a folder between it and `root`, is named as a folder of LR images."""
    return any(LR_FOLDER.fullmatch(name) for name in folder.relative_to(root).parts)


def scale_in(text: str) -> int | None:
    """The scale that a file's or folder's name mentions, if any."""
    mark = SCALE_MARK.search(text)
    return int(mark[1] or mark[2]) if mark else None


def _warn_of_skipped(folder: Path, subfolders: list[Path]) -> None:
    skipped = [subfolder.name for subfolder in subfolders if images_below(subfolder)]
    if skipped:
        log.warning(
            "Only the images directly in %s are scored, not those in %s.", folder, short_list(skipped)
        )


def _find_in_hr_and_lr_folders(
    folder: Path, hr_folders: list[Path], lr_folders: list[Path], scale: int
) -> dict[str, ImageFiles]:
    lr_images = _images_in_lr_folder(folder, lr_folders, scale)
    hr_folder = _choose_hr_folder(folder, hr_folders, has_lr=bool(lr_images))
    if len(hr_folders) > 1:
        log.info("Scoring against the HR images in %s.", hr_folder)
    found = find_images(hr_folder, scale)
    if not lr_images:
        return found
    hr_images = [split_files(files)[0] for files in found.values()]
    return _pair_by_name(folder, hr_images, lr_images, scale)


def _choose_hr_folder(folder: Path, hr_folders: list[Path], *, has_lr: bool) -> Path:
    """BasicSR has two: its LR images were made from `GTmod12`, while `original` gives the standard crop."""
    cropped = [hr_folder for hr_folder in hr_folders if hr_folder.name.lower().startswith("gtmod")]
    uncropped = [hr_folder for hr_folder in hr_folders if hr_folder not in cropped]
    candidates = cropped if has_lr else uncropped
    if not candidates:
        candidates = hr_folders
    not_original = [candidate for candidate in candidates if not _is_named_original(candidate)]
    if not_original:
        candidates = not_original
    if len(candidates) > 1:
        raise _several_folders_error(folder, candidates)
    return candidates[0]


def _is_named_original(folder: Path) -> bool:
    return folder.name.lower() == "original"


def _only_subfolder(folder: Path, subfolders: list[Path], scale: int) -> Path:
    """The subfolder to look in, when a folder has neither images nor an HR folder."""
    if not subfolders:
        raise InputError(f"{folder} holds no images. Give a folder of HR images.")
    scales = [scale_in(subfolder.name) for subfolder in subfolders]
    if all(scales):
        # SelfExSR has a subfolder for each scale. The one for x4 serves any scale that has none.
        wanted = scale if scale in scales else 4
        if wanted in scales:
            subfolders = [subfolder for subfolder in subfolders if scale_in(subfolder.name) == wanted]
    if len(subfolders) > 1:
        raise _several_folders_error(folder, subfolders)
    if LR_FOLDER.fullmatch(subfolders[0].name):
        raise InputError(
            f"{folder} holds only {subfolders[0].name}, which looks like LR images. Give the HR folder."
        )
    return subfolders[0]


def _several_folders_error(folder: Path, subfolders: list[Path]) -> InputError:
    names = short_list([subfolder.name for subfolder in subfolders])
    return InputError(f"{folder} holds several folders ({names}). Give the one with the HR images.")


def _images_in_lr_folder(folder: Path, lr_folders: list[Path], scale: int) -> list[Path]:
    """The images in the one LR folder whose path names this scale, or names no scale."""
    images_by_folder = {}
    for lr_folder in lr_folders:
        for candidate in folders_below(lr_folder):
            relative_path = candidate.relative_to(folder).as_posix()
            if scale_in(relative_path) in (scale, None):
                images, _ = images_and_subfolders(candidate)
                if images:
                    images_by_folder[relative_path] = images
    if len(images_by_folder) > 1:
        raise InputError(
            f"{folder} has several LR folders ({short_list(list(images_by_folder))}). "
            "Keep one of them, or pass only the HR folder."
        )
    if images_by_folder:
        (images,) = images_by_folder.values()
        return images
    ignored = [lr_folder.name for lr_folder in lr_folders if images_below(lr_folder)]
    if ignored:
        log.info(
            "%s has LR images only for another scale, in %s. They are ignored.", folder, short_list(ignored)
        )
    return []


def _pair_by_name(
    folder: Path, images: list[Path], from_lr_folder: list[Path], scale: int
) -> dict[str, ImageFiles]:
    """Pairs the HR images with those from the LR folder, or else with LR images that lie among them."""
    lr_among_hr = _lr_images_among(images)
    hr: dict[str, list[Path]] = defaultdict(list)
    for image in images:
        if image not in lr_among_hr:
            hr[_without_mark(image, HR_MARK)].append(image)

    lr: dict[str, list[Path]] = defaultdict(list)
    for image in from_lr_folder or sorted(lr_among_hr):
        # `LR/box2.png` belongs to `HR/box2.png`, although its name looks like that of `bo` at x2.
        if from_lr_folder and _without_mark(image, HR_MARK) in hr:
            lr[_without_mark(image, HR_MARK)].append(image)
        elif _is_for_scale(image, scale):
            lr[_hr_name_for(image, hr)].append(image)
    if lr_among_hr and not lr:
        example = min(lr_among_hr).name
        log.info("%s has LR images only for another scale, such as %s. They are ignored.", folder, example)

    _require_one_to_one(folder, hr, lr)
    if lr:
        return {name: (hr[name][0], lr[name][0]) for name in sorted(hr)}
    return {name: hr[name][0] for name in sorted(hr)}


def _require_one_to_one(folder: Path, hr: dict[str, list[Path]], lr: dict[str, list[Path]]) -> None:
    """Raises one error that lists every duplicate and every file with no partner."""
    duplicates = [paths for paths in (*hr.values(), *lr.values()) if len(paths) > 1]
    files_by_fault = {
        "files that share a name": [" and ".join(path.name for path in paths) for paths in duplicates],
        "HR with no LR": [paths[0].name for name, paths in hr.items() if lr and name not in lr],
        "LR with no HR": [paths[0].name for name, paths in lr.items() if name not in hr],
    }
    faults = [f"{fault}: {short_list(files)}" for fault, files in files_by_fault.items() if files]
    if faults:
        raise InputError(
            f"{folder} has {'; and '.join(faults)}. "
            "Keep one HR file for each image, and either one LR file for each or no LR files."
        )


def _lr_images_among(images: list[Path]) -> set[Path]:
    """The images whose names show them to be LR versions of others in the list.

    `ax4.png` counts only if there is an `a.png`, since `box4.png` is an ordinary name. Once any image has an
    LR version, `b_LR.png` counts even with no `b.png`, so that it is reported and not scored as HR.
    """
    names = {_without_mark(image, HR_MARK) for image in images}
    with_partner = set()
    for image in images:
        marked_as_lr = LR_MARK.search(image.stem) and not HR_MARK.search(image.stem)
        if marked_as_lr and _hr_name_for(image, names) in names:
            with_partner.add(image)
    if not with_partner:
        return set()
    return with_partner | {image for image in images if _mark_says_lr(image)}


def _hr_name_for(lr_image: Path, hr_names: Container[str]) -> str:
    """The name of the HR image that an LR image belongs to. `a_x4` belongs to `a`, or else to `a_`."""
    name = _without_mark(lr_image, LR_MARK)
    if name in hr_names or not SCALE_SUFFIX.search(lr_image.stem):
        return name
    with_separator = _without_mark(lr_image, SCALE_SUFFIX)
    return with_separator if with_separator in hr_names else name


def _without_mark(image: Path, mark: re.Pattern[str]) -> str:
    # Normalised, because macOS stores an accent as a separate character after its letter.
    return unicodedata.normalize("NFC", mark.sub("", image.stem, count=1))


def _mark_says_lr(image: Path) -> bool:
    """Whether the mark has the letters LR or LQ, and is not only a scale."""
    mark = LR_MARK.search(image.stem)
    return mark is not None and "l" in mark[0].lower()


def _is_for_scale(lr_image: Path, scale: int) -> bool:
    mark = LR_MARK.search(lr_image.stem)
    return mark is None or scale_in(mark[0]) in (scale, None)
