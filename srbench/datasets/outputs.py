"""Matches images that another tool made with a data set's images, by name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from srbench.datasets.folders import contents, folders_below
from srbench.datasets.imageset import READING_THREADS, ImageFile, ImageSet
from srbench.datasets.layouts import scale_in
from srbench.datasets.sources import OTHER_NAMES
from srbench.datasets.standard import COMPLETE_SETS, standard_images
from srbench.datasets.supplied import is_same_picture
from srbench.degradations.chain import DEFAULT
from srbench.errors import InputError, some
from srbench.hookspecs import Pixels, SavedOutputs
from srbench.images.pixels import pixel_hash, read_image

# Where a name may start and end within a file's name: `baby_RCAN_x4`, `0801x4`, `out-baby`.
STARTS = re.compile(r"^|(?<=[\W_])")
ENDS = re.compile(r"$|(?=[\W_]|x\d(?![^\W_]))")


@dataclass(frozen=True)
class OutputFile:
    path: Path
    sha256: str

    def read(self) -> Pixels:
        pixels = read_image(self.path)
        if pixel_hash(pixels) != self.sha256:
            raise InputError(f"{self.path} changed during the run. Run again.")
        return pixels


def find_outputs(saved: SavedOutputs, image_set: ImageSet) -> dict[str, OutputFile]:
    """Each image's output. One error names all that are missing or doubled."""
    if image_set.degradation != DEFAULT and not saved.same_lr:
        raise InputError(
            f"The images in {saved.folder} count as made from bicubic LR, but {image_set.name}'s LR is "
            f"{image_set.degradation}. Make them from what `srbench fetch --lr` writes, and add same_lr=true."
        )
    folder = _folder_for(saved.folder, image_set)
    files = _for_scale(_by_image(contents(folder)[0], image_set.images), saved.folder, image_set)
    faults = {
        "no output for": [image.name for image in image_set.images if image.name not in files],
        "several outputs for": [
            f"{name} ({' and '.join(path.name for path in paths)})"
            for name, paths in files.items()
            if paths[1:]
        ],
    }
    if said := [f"{fault} {some(names)}" for fault, names in faults.items() if names]:
        raise InputError(f"{folder} has {', and '.join(said)}. {image_set.name} needs one for each image.")
    with ThreadPoolExecutor(READING_THREADS) as pool:
        checked = pool.map(lambda image: _checked(files[image.name][0], image), image_set.images)
        outputs = {image.name: output for image, output in zip(image_set.images, checked, strict=True)}
    # One such image is a damaged output, and is scored. All of them are another set's.
    if not any(is_same_picture(outputs[image.name].read(), image.read()[1]) for image in image_set.images):
        raise InputError(
            f"No image in {folder} shows {image_set.name}'s picture of that name. Check the path."
        )
    return outputs


def _for_scale(files: dict[str, list[Path]], root: Path, image_set: ImageSet) -> dict[str, list[Path]]:
    """Outputs have one size at every scale, so only their names can tell."""
    scale, kept = image_set.images[0].degrader.scale, {}
    for name, paths in files.items():
        marks = [_named_scale(path, name, root) for path in paths]
        kept[name] = [path for path, mark in zip(paths, marks, strict=True) if mark in (None, scale)]
        if not kept[name]:
            raise InputError(
                f"{paths[0]} is named for x{marks[0]}, and the run is x{scale}. Check --scale, or rename it."
            )
    return kept


def _named_scale(path: Path, image: str, root: Path) -> int | None:
    """By the file's name or its folder's. Further up, `ours_x8` may be an ensemble, so only `x8` counts."""
    *above, folder = root.absolute().name, *path.parent.relative_to(root).parts
    names = [path.stem.replace(image, "", 1), folder, *(name for name in reversed(above) if len(name) == 2)]
    return next(filter(None, map(scale_in, names)), None)


def _folder_for(root: Path, image_set: ImageSet) -> Path:
    """Of the folders that hold images, those that are named for the set come first, then for the scale."""
    aliases = [*image_set.aliases, *(b for a, b in OTHER_NAMES.items() if a.lower() in image_set.aliases)]
    folders = [folder for folder in folders_below(root) if contents(folder)[0]]
    if not folders:
        raise InputError(f"{root} holds no images. Give outputs:path= the folder with the upscaled images.")
    for names in (aliases, [f"x{image_set.images[0].degrader.scale}"]):
        wanted = set(map(_plain, names))
        folders = [f for f in folders if wanted & set(map(_plain, f.relative_to(root).parts))] or folders
    if len(folders) > 1 and folders[0] != root:
        listed = some([folder.relative_to(root).as_posix() for folder in folders])
        raise InputError(
            f"{root} has images in {listed}. Name one folder {image_set.aliases[0]}, or give its path."
        )
    return folders[0]


def _by_image(files: Iterable[Path], images: Sequence[ImageFile]) -> dict[str, list[Path]]:
    """A file belongs to the name that starts earliest in its own, and of those to the longest."""
    owners = {_plain(alias): image.name for image in images for alias in _other_names(image)}
    owners |= {_plain(image.name): image.name for image in images}
    owners |= {image.name: image.name for image in images}  # two names may differ only in case
    found = defaultdict(list)
    for path in files:
        stem = unicodedata.normalize("NFC", path.stem)
        starts, ends = ([match.start() for match in edge.finditer(stem)] for edge in (STARTS, ENDS))
        parts = (stem[start:end] for start in starts[: _start_limit(stem)] for end in reversed(ends))
        if owner := next(
            filter(None, (owners.get(part) or owners.get(_plain(part)) for part in parts)), None
        ):
            found[owner].append(path)
    return found


def _start_limit(stem: str) -> int | None:
    """A name that starts with a number is that image's: `12_scale_4` is never an output for image 4."""
    return 1 if stem[:1].isdigit() else None


def _other_names(image: ImageFile) -> list[str]:
    names = [image.path.stem]
    if image.standard and image.standard.dataset in COMPLETE_SETS:
        number = standard_images(image.standard.dataset, image.standard.scale).index(image.standard) + 1
        names += [f"img_{number:03}", f"img{number:03}"]
    return names


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _checked(path: Path, image: ImageFile) -> OutputFile:
    pixels = read_image(path)
    if pixels.shape[:2] != image.size:
        raise InputError(
            f"{path} is {pixels.shape[1]}x{pixels.shape[0]}, but {image.name} at x{image.degrader.scale} is "
            f"{image.size[1]}x{image.size[0]}. Make it from the LR that `srbench fetch --lr` writes."
        )
    return OutputFile(path, pixel_hash(pixels))
