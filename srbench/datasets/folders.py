"""Lists the images in folders, and ignores hidden files and files that are not images."""

from pathlib import Path

from srbench.errors import InputError
from srbench.files import user_path

# This includes formats that Pillow may not read, so that such a file is an error and is not silently skipped.
SUFFIXES = {
    ".png", ".bmp", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".webp", ".gif", ".ppm", ".pgm", ".pnm",
    ".jp2", ".avif", ".heic", ".heif", ".jxl", ".tga", ".exr",
}  # fmt: skip


def existing_folder(path: str | Path) -> Path:
    folder = user_path(path)
    if not folder.is_dir():
        raise InputError(f"There is no folder at {folder}. Check the path.")
    return folder


def images_below(folder: Path) -> list[Path]:
    """Every image in a folder and its subfolders."""
    images, subfolders = images_and_subfolders(folder)
    for subfolder in subfolders:
        images += images_below(subfolder)
    return images


def folders_below(folder: Path) -> list[Path]:
    """A folder and all of its subfolders."""
    _, subfolders = images_and_subfolders(folder)
    folders = [folder]
    for subfolder in subfolders:
        folders += folders_below(subfolder)
    return folders


def images_and_subfolders(folder: Path) -> tuple[list[Path], list[Path]]:
    """The images and the subfolders that lie directly in a folder, each sorted by name."""
    visible = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))
    subfolders = [path for path in visible if path.is_dir()]
    images = [path for path in visible if path.suffix.lower() in SUFFIXES and not path.is_dir()]
    return images, subfolders
