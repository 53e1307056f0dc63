"""Finds a named data set in SRBENCH_DATA, or downloads it."""

import logging
import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from srbench.datasets.archives import Archive, folder_md5
from srbench.datasets.folders import folders_below, images_and_subfolders, images_below
from srbench.datasets.layouts import is_in_lr_folder
from srbench.datasets.standard import find_standard_image, standard_images
from srbench.downloads import DownloadError, Remote, download, download_lock
from srbench.errors import InputError, short_list
from srbench.files import cache_folder, user_path
from srbench.images.pixels import read_image
from srbench.progress import track

log = logging.getLogger(__name__)

SELFEXSR = "https://raw.githubusercontent.com/jbhuang0604/SelfExSR/8f6dd8c1d20cb7e8792a7177b4f6fd677633f598"
DIV2K = "https://data.vision.ee.ethz.ch/cvl/DIV2K"
PIRM = "https://huggingface.co/datasets/eugenesiow/PIRM/resolve/main/data"
# One archive of all four small test sets, used if their files cannot be downloaded one by one.
BENCHMARK = Archive(
    Remote("https://cv.snu.ac.kr/research/EDSR", "benchmark.tar", "md5:4ace41d33c2384b97e6b320cd0afd6ba"),
    r"benchmark/\w+/HR/\w+\.png",
)
OTHER_NAMES = {"BSD100": "B100"}
WRONG_COPY_REMEDY = (
    "Unset SRBENCH_DATA to download the standard set, or pass the folder's path to --datasets to score it "
    "as it is."
)


@dataclass(frozen=True)
class NumberedSet:
    """A data set that comes as one archive, and whose images are named by number."""

    folder: str
    names: list[str]
    archive: Archive
    parent: str
    """The usual name of the folder that contains `folder`."""
    listed_as: str | None = None
    """The set's name in standard.csv, if that has the hashes of some of its images."""


def _div2k(part: str, numbers: range, sha256: str, listed_as: str | None = None) -> NumberedSet:
    folder = f"DIV2K_{part}_HR"
    archive = Archive(Remote(DIV2K, f"{folder}.zip", f"sha256:{sha256}"), rf"{folder}/\d+\.png")
    return NumberedSet(folder, [f"{number:04}" for number in numbers], archive, "DIV2K", listed_as)


def _pirm(part: str, numbers: range, md5: str) -> NumberedSet:
    folder = f"PIRM_{part}_HR"
    archive = Archive(Remote(PIRM, f"{folder}.tar.gz", None), rf"{folder}/\d+\.png", md5)
    return NumberedSet(folder, list(map(str, numbers)), archive, "PIRM")


NUMBERED = {
    "div2k": _div2k(
        "valid", range(801, 901), "20dd31fd84d777bc1cf5d6b7654a3f569c0aec74458ae094122ad1d0489900fc", "DIV2K"
    ),
    "div2k-train": _div2k(
        "train", range(1, 801), "9d0b9c463f6e35b6c62cc6a930ee2224f670b34c1df841a57670f9acf0f6c335"
    ),
    "pirm": _pirm("valid", range(1, 101), "5aa08bad3de701064350ead668f98d43"),
    "pirm-test": _pirm("test", range(201, 301), "9dfe66fabb33e68a0a8d134696b08eae"),
}


def locate_standard(dataset: str, scale: int) -> dict[str, Path]:
    """The HR files of one of the four small test sets, by image name."""
    other_name = OTHER_NAMES.get(dataset, dataset)
    if folders := _local_folders([dataset, other_name]):
        return _find_by_pixels(dataset, scale, folders[0])
    failures = []
    if not BENCHMARK.is_unpacked():
        try:
            return _download_each(dataset, scale)
        except DownloadError as error:
            log.debug("Trying the next source, after %s.", error)
            failures.append(error)
    try:
        return _find_by_pixels(dataset, scale, BENCHMARK.fetch() / "benchmark" / other_name)
    except DownloadError as error:
        raise _download_error([*failures, error], dataset) from error


def locate_numbered(name: str, scale: int) -> dict[str, Path]:
    """The HR files of a DIV2K or PIRM set, by image name."""
    numbered = NUMBERED[name]
    for folder in _local_folders([numbered.folder, name, numbered.parent]):
        if files := _numbered_files(numbered, folder):
            return _verified(name, files, folder)
    try:
        folder = numbered.archive.fetch()
    except DownloadError as error:
        raise _download_error([error], numbered.folder) from error
    return _verified(name, _numbered_files(numbered, folder), folder)


def _download_error(failures: list[DownloadError], folder_name: str) -> InputError:
    return InputError(
        f"Could not download {' or '.join(map(str, failures))}. "
        f"Put the HR images in a folder DIR/{folder_name} and set SRBENCH_DATA=DIR."
    )


def _local_folders(names: Collection[str]) -> list[Path]:
    """The folders in SRBENCH_DATA that have one of these names in any case, in the order of the names."""
    setting = os.environ.get("SRBENCH_DATA")
    if not setting:
        return []
    root = user_path(setting)
    if not root.is_dir():
        raise InputError(
            f"SRBENCH_DATA is {root}, which is not a folder. Correct it, or unset it to download."
        )
    _, subfolders = images_and_subfolders(root)
    candidates = [*subfolders, root]
    if (root / "benchmark").is_dir():  # as benchmark.tar unpacks
        candidates += images_and_subfolders(root / "benchmark")[1]
    return [folder for name in names for folder in candidates if folder.name.lower() == name.lower()]


def _find_by_pixels(dataset: str, scale: int, folder: Path) -> dict[str, Path]:
    names = [image.name for image in standard_images(dataset, scale)]
    found: dict[str, Path] = {}
    for path in images_below(folder):
        known = find_standard_image(read_image(path), scale)
        if known and known.dataset == dataset:
            found.setdefault(known.name, path)
        if len(found) == len(names):
            return {name: found[name] for name in names}
    missing = short_list([name for name in names if name not in found])
    raise InputError(
        f"{folder} is not the standard {dataset}: no file there has the pixels of {missing}. "
        f"{WRONG_COPY_REMEDY}"
    )


def _numbered_files(numbered: NumberedSet, folder: Path) -> dict[str, Path]:
    """The set's files in the subfolder that has the most of them. Folders of LR images are skipped."""
    candidates = []
    for subfolder in folders_below(folder):
        if not is_in_lr_folder(subfolder, folder):
            images, _ = images_and_subfolders(subfolder)
            candidates.append({path.stem: path for path in images if path.stem in numbered.names})
    return max(candidates, key=len)


def _verified(name: str, files: dict[str, Path], folder: Path) -> dict[str, Path]:
    """Returns the files in the set's order, after checking that they are the standard ones."""
    numbered = NUMBERED[name]
    missing = [image for image in numbered.names if image not in files]
    if missing:
        raise InputError(
            f"{folder} is an incomplete {name}: it lacks {short_list(missing)}. {WRONG_COPY_REMEDY}"
        )
    if numbered.archive.folder_md5 and numbered.archive.folder_md5 != folder_md5(files.values()):
        raise InputError(f"{folder} is not the standard {name}: its checksum differs. {WRONG_COPY_REMEDY}")
    if numbered.listed_as:
        for known in standard_images(numbered.listed_as, scale=4):
            path = files[known.name]
            if find_standard_image(read_image(path), scale=4) != known:
                raise InputError(f"{path} is not {name}'s image of that name. {WRONG_COPY_REMEDY}")
    return {image: files[image] for image in numbered.names}


def _download_each(dataset: str, scale: int) -> dict[str, Path]:
    """Downloads the set's missing or damaged files from the SelfExSR repository."""
    images = standard_images(dataset, scale)
    crop_scale = images[0].scale
    folder = cache_folder() / "datasets" / dataset / f"x{crop_scale}"
    paths = {}
    remotes = {}
    for number, image in enumerate(images, start=1):
        paths[image.name] = folder / f"{image.name}.png"
        remote_path = f"data/{dataset}/image_SRF_{crop_scale}/img_{number:03}_SRF_{crop_scale}_HR.png"
        remotes[image.name] = Remote(SELFEXSR, remote_path, f"sha256:{image.file_sha256}")
    if all(remote.is_at(paths[name]) for name, remote in remotes.items()):
        return paths
    with download_lock(dataset), track(f"downloading {dataset}") as show:
        for done, (name, remote) in enumerate(remotes.items()):
            show(done / len(remotes), name)
            if not remote.is_at(paths[name]):
                download(remote, paths[name])
    return paths
