"""`srbench.upscale`: any method on pictures that have no HR."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from srbench.datasets.folders import contents
from srbench.engine.request import DEFAULT_OVERLAP, AnyMethod, Settings, resolve_methods
from srbench.errors import InputError
from srbench.files import user_path
from srbench.registry import installed

MAX_OUTPUT_PIXELS = 400_000_000


def upscale(
    images: str | Path | Iterable[str | Path],
    method: AnyMethod,
    output: str | Path,
    *,
    scale: int = 4,
    tile: int | None = None,
    tile_overlap: int = DEFAULT_OVERLAP,
    seed: int = 0,
    device: str = "auto",
    overwrite: bool = False,
) -> list[Path]:
    """Upscales files, or the images in folders, and returns the files written.

    `output` is a file for one image, or else a folder, where each is saved as `NAME_x4.png`.
    """
    settings = Settings(scale=scale, seeds=(seed,), tile=tile, tile_overlap=tile_overlap)
    (spec,) = resolve_methods([method], scale, installed())
    sources = _sources([images] if isinstance(images, str | Path) else images)

    from srbench.devices import choose_device
    from srbench.engine.job import load_upscaler
    from srbench.images.pictures import read_picture, require_writable
    from srbench.progress import track

    targets = _targets(sources, output, scale)
    _require_free(sources, targets, overwrite=overwrite)
    upscaler = load_upscaler(spec, settings, choose_device(device))
    if upscaler.model.saved_outputs:
        raise InputError(f"{spec.method.name} runs no network, so it cannot upscale. Choose another method.")
    work = []
    for source, target in zip(sources, targets, strict=True):
        picture = read_picture(source)
        height, width = picture.rgb.shape[:2]
        if height * width * scale**2 > MAX_OUTPUT_PIXELS:
            raise InputError(
                f"{source} at x{scale} is over {MAX_OUTPUT_PIXELS // 10**6} megapixels. Crop it."
            )
        require_writable(picture, target, scale)
        upscaler.require_fittable(source, (height, width))
        work.append(1 + upscaler.steps(height, width))
    with track(spec.name) as show:
        for index, (source, target) in enumerate(zip(sources, targets, strict=True)):

            def on_step(step: int, done: int = sum(work[:index]), name: str = source.name) -> None:
                show((done + step) / sum(work), name)

            on_step(0)
            picture = read_picture(source)
            picture.with_rgb(upscaler(picture.rgb, seed, on_step).pixels).save(target)
    return targets


def _sources(images: Iterable[str | Path]) -> list[Path]:
    sources = []
    for path in map(user_path, images):
        found = contents(path)[0] if path.is_dir() else [path] * path.exists()
        if not found:
            raise InputError(f"There is no image at {path}. Check the path.")
        sources += found
    if not sources:
        raise InputError("No image was named. Give at least one.")
    return sources


def _targets(sources: list[Path], output: str | Path, scale: int) -> list[Path]:
    path = user_path(output)
    if path.is_dir() or not path.suffix or str(output).endswith(("/", os.sep)):
        return [path / f"{source.stem}_x{scale}.png" for source in sources]
    if len(sources) > 1:
        raise InputError(f"{len(sources)} images cannot all be saved as {path}. Give --output a folder.")
    return [path]


def _require_free(sources: list[Path], targets: list[Path], *, overwrite: bool) -> None:
    # Without case, since some file systems have none.
    counts = Counter(target.name.casefold() for target in targets)
    inputs = set(map(_identity, sources))
    for target in targets:
        if counts[target.name.casefold()] > 1:
            raise InputError(f"Two images would be saved as {target}. Rename one, or upscale them apart.")
        if target.exists() and _identity(target) in inputs:
            raise InputError(f"{target} is one of the inputs, which are never overwritten. Change --output.")
        if target.exists() and not overwrite:
            raise InputError(f"{target} exists. Change --output, or add --overwrite.")


def _identity(path: Path) -> tuple[int, int]:
    """The same under any link or spelling."""
    status = path.stat()
    return status.st_dev, status.st_ino
