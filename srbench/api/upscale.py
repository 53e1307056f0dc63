"""`srbench.upscale`: runs any method on pictures that have no HR."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from srbench.datasets.folders import images_and_subfolders
from srbench.engine.request import AnyMethod, Settings, resolve_methods
from srbench.errors import InputError
from srbench.files import user_path
from srbench.results.records import DEFAULT_TILE_OVERLAP

MAX_OUTPUT_PIXELS = 400_000_000


def upscale(
    images: str | Path | Iterable[str | Path],
    method: AnyMethod,
    output: str | Path,
    *,
    scale: int = 4,
    tile: int | None = None,
    tile_overlap: int = DEFAULT_TILE_OVERLAP,
    seed: int = 0,
    device: str = "auto",
    overwrite: bool = False,
) -> list[Path]:
    """Upscales your own pictures with any method.

    Args:
        images: Image files, or folders of them.
        method: A spec, or anything else that `srbench.run` takes as a method.
        output: A file, for one image. Otherwise a folder, where each is saved as `NAME_x4.png`.
        scale: The upscaling factor.
        tile: Upscale this many input pixels a side at a time, to need less memory.
        tile_overlap: How many more pixels the network sees around each tile.
        seed: Seeds a zero-shot fit.
        device: `"auto"`, `"cpu"`, `"cuda"` or `"cuda:N"`.
        overwrite: Whether an existing file may be replaced. An input never is.

    Returns:
        The files that were written.

    Example:
        >>> import srbench
        >>> from PIL import Image
        >>> Image.new("RGB", (30, 20), "teal").save("small.png")
        >>> (large,) = srbench.upscale("small.png", "bicubic", "large.png")
        >>> Image.open(large).size
        (120, 80)
    """
    settings = Settings(scale=scale, seeds=(seed,), tile=tile, tile_overlap=tile_overlap)
    (spec,) = resolve_methods([method], scale)
    sources = _source_files([images] if isinstance(images, str | Path) else images)
    targets = _target_files(sources, output, scale)
    _refuse_overwriting(sources, targets, overwrite=overwrite)

    # These are imported only now, so that a typo is answered without waiting for torch.
    from srbench.devices import choose_device
    from srbench.engine.kinds import load_method
    from srbench.engine.kinds.base import ImageJob
    from srbench.images.pictures import read_picture, require_writable
    from srbench.progress import track

    loaded = load_method(spec, settings, choose_device(device))
    if not loaded.computes_outputs:
        raise InputError(f"{spec.method.name} runs no network, so it cannot upscale. Choose another method.")

    # Every picture is checked before the first is upscaled.
    steps = []
    for source, target in zip(sources, targets, strict=True):
        picture = read_picture(source)
        height, width = picture.rgb.shape[:2]
        if height * width * scale**2 > MAX_OUTPUT_PIXELS:
            raise InputError(
                f"{source} at x{scale} is over {MAX_OUTPUT_PIXELS // 10**6} megapixels. Crop it."
            )
        require_writable(picture, target, scale)
        loaded.require_large_enough(source, (height, width))
        steps.append(loaded.steps((height, width)))

    with track(spec.name) as show:
        for index, (source, target) in enumerate(zip(sources, targets, strict=True)):

            def on_step(step: int, steps_before: int = sum(steps[:index]), name: str = source.name) -> None:
                show((steps_before + step) / sum(steps), name)

            on_step(0)
            picture = read_picture(source)
            upscaled = loaded.produce(ImageJob(picture.rgb, seed), on_step)
            picture.with_rgb(upscaled.pixels).save(target)
    return targets


def _source_files(images: Iterable[str | Path]) -> list[Path]:
    sources = []
    for path in map(user_path, images):
        found = images_and_subfolders(path)[0] if path.is_dir() else [path]
        if not found or not path.exists():
            raise InputError(f"There is no image at {path}. Check the path.")
        sources += found
    if not sources:
        raise InputError("No image was named. Give at least one.")
    return sources


def _target_files(sources: list[Path], output: str | Path, scale: int) -> list[Path]:
    path = user_path(output)
    if path.is_dir() or not path.suffix or str(output).endswith(("/", os.sep)):
        return [path / f"{source.stem}_x{scale}.png" for source in sources]
    if len(sources) > 1:
        raise InputError(f"{len(sources)} images cannot all be saved as {path}. Give --output a folder.")
    return [path]


def _refuse_overwriting(sources: list[Path], targets: list[Path], *, overwrite: bool) -> None:
    # Some file systems ignore case, so two names that differ only in it would be one file.
    name_counts = Counter(target.name.casefold() for target in targets)
    inputs = set(map(_file_id, sources))
    for target in targets:
        if name_counts[target.name.casefold()] > 1:
            raise InputError(
                f"Two images would be saved as {target}. Rename one, or upscale them separately."
            )
        if target.exists() and _file_id(target) in inputs:
            raise InputError(f"{target} is one of the inputs, which are never overwritten. Change --output.")
        if target.exists() and not overwrite:
            raise InputError(f"{target} exists. Change --output, or add --overwrite.")


def _file_id(path: Path) -> tuple[int, int]:
    """It is the same for every link to a file, and for every spelling of its path."""
    status = path.stat()
    return status.st_dev, status.st_ino
