"""Keeps decoded images in a temporary file, since decoding them takes longer than a fast method does."""

import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable
from functools import partial

import numpy as np

from srbench.hookspecs import Pixels

# Enough for DIV2K's validation set. Images beyond it are decoded again.
MOST_BYTES = 1_100_000_000
SHARE_OF_FREE_SPACE = 0.25


class Spool:
    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self.file.close)
        free_bytes = shutil.disk_usage(tempfile.gettempdir()).free
        self.capacity = min(MOST_BYTES, SHARE_OF_FREE_SPACE * free_bytes)
        self.end = 0
        self.lock = threading.Lock()

    def store(self, *images: Pixels) -> Callable[[], list[Pixels]] | None:
        """Returns a function that reads the images back, or None if there is no room for them."""
        size = sum(image.size for image in images)
        with self.lock:
            start = self.end
            if start + size > self.capacity:
                return None
            self.file.seek(start)
            try:
                written = sum(self.file.write(np.ascontiguousarray(image).data) for image in images)
            except OSError:
                written = 0
            if written < size:
                self.capacity = 0  # the disk is full, so store nothing more
                return None
            self.end += size
        return partial(self._read, start, [image.shape for image in images])

    def _read(self, start: int, shapes: list[tuple[int, ...]]) -> list[Pixels]:
        with self.lock:
            self.file.seek(start)
            images = [
                np.fromfile(self.file, np.uint8, int(np.prod(shape))).reshape(shape) for shape in shapes
            ]
        for image in images:
            image.flags.writeable = False  # every method and metric gets these same pixels
        return images
