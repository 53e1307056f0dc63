"""Finds, in a folder that another tool filled, the file that holds each image's output."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from srbench import DatasetListing, InputError
from srbench_common import folders_below, images_and_subfolders, scale_in, short_list

# Where an image's name may start and end within a file's name: `baby_RCAN_x4`, `0801x4`, `out-baby`.
NAME_STARTS = re.compile(r"^|(?<=[\W_])")
NAME_ENDS = re.compile(r"$|(?=[\W_]|x\d(?![^\W_]))")


def find_output_files(root: Path, dataset: DatasetListing) -> dict[str, Path]:
    """Returns each image's file. One error names all the images that have none, or several."""
    folder = _folder_for(root, dataset)
    files = _files_by_image(images_and_subfolders(folder)[0], dataset)
    files = {image: _for_scale(paths, image, root, dataset.scale) for image, paths in files.items()}

    faults = []
    if missing := [image for image in dataset.images if image not in files]:
        faults.append(f"no output for {short_list(missing)}")
    doubled = [
        f"{image} ({' and '.join(path.name for path in paths)})"
        for image, paths in files.items()
        if len(paths) > 1
    ]
    if doubled:
        faults.append(f"several outputs for {short_list(doubled)}")
    if faults:
        raise InputError(f"{folder} has {', and '.join(faults)}. {dataset.name} needs one for each image.")
    return {image: paths[0] for image, paths in files.items()}


def _folder_for(root: Path, dataset: DatasetListing) -> Path:
    """Of the folders that hold images, those named after the data set are preferred, then after the scale."""
    folders = [folder for folder in folders_below(root) if images_and_subfolders(folder)[0]]
    if not folders:
        raise InputError(f"{root} holds no images. Give outputs:path= the folder with the upscaled images.")
    for names in (dataset.folder_names, [f"x{dataset.scale}"]):
        wanted = set(map(_caseless, names))
        named = [
            each for each in folders if wanted.intersection(map(_caseless, each.relative_to(root).parts))
        ]
        folders = named or folders
    if len(folders) > 1 and folders[0] != root:
        listed = short_list([folder.relative_to(root).as_posix() for folder in folders])
        raise InputError(
            f"{root} has images in {listed}. Name one folder {dataset.folder_names[0]}, or give its path."
        )
    return folders[0]


def _files_by_image(files: Iterable[Path], dataset: DatasetListing) -> dict[str, list[Path]]:
    # Later entries win: an image's own name comes before another's alias, and exact case before any case.
    image_called = {_caseless(other): image for image, others in dataset.images.items() for other in others}
    image_called |= {_caseless(image): image for image in dataset.images}
    image_called |= {image: image for image in dataset.images}
    found = defaultdict(list)
    for path in files:
        for part in _possible_names(path):
            if image := image_called.get(part) or image_called.get(_caseless(part)):
                found[image].append(path)
                break
    return found


def _possible_names(path: Path) -> list[str]:
    """The parts of a file's name that could be an image's name: the earliest first, then the longest."""
    stem = unicodedata.normalize("NFC", path.stem)
    starts = [match.start() for match in NAME_STARTS.finditer(stem)]
    ends = [match.start() for match in NAME_ENDS.finditer(stem)]
    if stem[:1].isdigit():
        starts = starts[:1]  # `12_scale_4` is an output for image 12, and never for image 4
    return [stem[start:end] for start in starts for end in reversed(ends)]


def _for_scale(paths: list[Path], image: str, root: Path, scale: int) -> list[Path]:
    """Leaves out the files for other scales. Outputs have one size at every scale, so only names can tell."""
    kept = [path for path in paths if _named_scale(path, image, root) in (None, scale)]
    if not kept:
        raise InputError(
            f"{paths[0]} is named for x{_named_scale(paths[0], image, root)}, and the run is x{scale}. "
            "Check --scale, or rename it."
        )
    return kept


def _named_scale(path: Path, image: str, root: Path) -> int | None:
    """The scale in the file's name or in its folder's.

    In folders further up, `ours_x8` may mean an ensemble, so only a name such as `x8` alone counts there.
    """
    *further_up, folder = root.absolute().name, *path.parent.relative_to(root).parts
    bare_scales = [name for name in reversed(further_up) if len(name) == len("x8")]
    for name in (path.stem.replace(image, "", 1), folder, *bare_scales):
        if scale := scale_in(name):
            return scale
    return None


def _caseless(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
