"""A method whose outputs already exist as image files. Its plugin says which file is which."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from srbench.cache.code import CodeHashes, digest
from srbench.datasets.imageset import READING_THREADS, ImageFile, ImageSet
from srbench.datasets.sources import OTHER_NAMES
from srbench.datasets.standard import COMPLETE_SETS, standard_images
from srbench.datasets.supplied import is_same_picture
from srbench.engine.kinds.base import ImageJob, LoadedMethod, OnStep, Output
from srbench.engine.request import Settings
from srbench.errors import InputError, short_list
from srbench.hookspecs import DatasetListing, Model, Pixels, SavedOutputs
from srbench.images.pixels import pixel_hash, read_image
from srbench.results.identity import Identity
from srbench.results.records import MethodRecord
from srbench.specs import MethodSpec


@dataclass(frozen=True)
class SavedImage:
    path: Path
    pixel_hash: str

    def read(self) -> Pixels:
        pixels = read_image(self.path)
        if pixel_hash(pixels) != self.pixel_hash:
            raise InputError(f"{self.path} changed during the run. Run again.")
        return pixels


class SavedImages(LoadedMethod):
    computes_outputs = False

    def __init__(self, spec: MethodSpec, model: Model, settings: Settings, saved: SavedOutputs) -> None:
        super().__init__(spec, model, settings)
        if spec.common.origin_notes:
            raise InputError(
                f"{spec.method.name} runs no network, so it takes no ensemble and no backproject."
            )
        self.saved = saved
        self.files: dict[str, dict[str, SavedImage]] = {}  # by data set and image
        self.hash_by_fingerprint: dict[str, str] = {}

    def prepare_for(self, image_set: ImageSet) -> None:
        images = image_set.images
        paths = self.saved.locate(_listing(image_set, self.settings.scale))
        if missing := [image.name for image in images if image.name not in paths]:
            raise InputError(f"{self.spec.name} has no output for {short_list(missing)} of {image_set.name}.")
        with ThreadPoolExecutor(READING_THREADS) as pool:
            files = list(pool.map(lambda image: self._checked(paths[image.name], image), images))
        pairs = list(zip(images, files, strict=True))
        # One unlike image is a damaged output, and is scored. If all are unlike, they are another set's.
        if not any(is_same_picture(file.read(), image.read()[1]) for image, file in pairs):
            raise InputError(
                f"No image in {files[0].path.parent} shows {image_set.name}'s picture of that name. "
                "Check the path."
            )
        self.files[image_set.name] = {image.name: file for image, file in pairs}
        hashes = sorted((image.hr_sha256, file.pixel_hash) for image, file in pairs)
        self.hash_by_fingerprint[image_set.fingerprint(self.settings.protocol)] = digest(hashes)

    def produce(self, job: ImageJob, on_step: OnStep = lambda step: None) -> Output:
        return Output(self.files[job.dataset][job.image].read())

    def identify(self, plugin_code: CodeHashes | None, *, for_other_devices: bool) -> Identity:
        # No code has a part in these pixels, so the plugin's is left out.
        return replace(self._stated_identity(plugin_code=None), images=self.hash_by_fingerprint)

    def add_to_record(self, record: MethodRecord) -> MethodRecord:
        hashes = {
            dataset: {image: file.pixel_hash for image, file in files.items()}
            for dataset, files in self.files.items()
        }
        return replace(super().add_to_record(record), outputs_sha256=hashes)

    def _checked(self, path: Path, image: ImageFile) -> SavedImage:
        pixels = read_image(path)
        height, width = pixels.shape[:2]
        if (height, width) != image.size:
            raise InputError(
                f"{path} is {width}x{height}, but {image.name} at x{self.settings.scale} is "
                f"{image.size[1]}x{image.size[0]}. Make it from the LR that `srbench fetch --lr` writes."
            )
        return SavedImage(path, pixel_hash(pixels))


def _listing(image_set: ImageSet, scale: int) -> DatasetListing:
    other_names = [other for name, other in OTHER_NAMES.items() if name.lower() in image_set.aliases]
    return DatasetListing(
        name=image_set.name,
        folder_names=(*image_set.aliases, *other_names),
        scale=scale,
        degradation=image_set.degradation,
        images={image.name: _other_names(image) for image in image_set.images},
    )


def _other_names(image: ImageFile) -> tuple[str, ...]:
    """Its HR file's name and, for a standard image, the numbered names that SelfExSR's copies have."""
    standard = image.standard
    if standard is None or standard.dataset not in COMPLETE_SETS:
        return (image.path.stem,)
    number = standard_images(standard.dataset, standard.scale).index(standard) + 1
    return image.path.stem, f"img_{number:03}", f"img{number:03}"
