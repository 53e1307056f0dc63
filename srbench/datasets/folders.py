"""Lists the images in folders as people have them."""

from pathlib import Path

from srbench.errors import InputError
from srbench.files import user_path

# Formats that Pillow may lack are listed too, so that such a file is an error and not a silent omission.
SUFFIXES = {".png", ".bmp", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".webp", ".gif", ".ppm", ".pgm"} | {
    ".pnm", ".jp2", ".avif", ".heic", ".heif", ".jxl", ".tga", ".exr",
}  # fmt: skip


def existing_folder(path: str | Path) -> Path:
    folder = user_path(path)
    if not folder.is_dir():
        raise InputError(f"There is no folder at {folder}. Check the path.")
    return folder


def images_below(folder: Path) -> list[Path]:
    """Every image in a folder and its subfolders."""
    images, subfolders = contents(folder)
    return images + [image for subfolder in subfolders for image in images_below(subfolder)]


def folders_below(folder: Path) -> list[Path]:
    """A folder and all of its subfolders."""
    return [folder, *(below for subfolder in contents(folder)[1] for below in folders_below(subfolder))]


def contents(folder: Path) -> tuple[list[Path], list[Path]]:
    """The images and the subfolders."""
    visible = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))
    subfolders = [path for path in visible if path.is_dir()]
    return [path for path in visible if path.suffix.lower() in SUFFIXES and not path.is_dir()], subfolders
