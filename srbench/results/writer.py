"""Writes a run folder, and never over someone else's files or another run."""

import json
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex
from typing import Any

from srbench.errors import InputError
from srbench.files import read_json, refuse_foreign_files, safe_name, write_json
from srbench.hookspecs import Pixels
from srbench.images.pixels import write_png
from srbench.results import visuals
from srbench.results.folder import FORMAT, MANIFEST
from srbench.results.tables import COLUMNS, Row, Rows, columns_of, write_table

DEFAULT_PARENT = Path("results", "local")
SAVED_IMAGES = "images"
OUR_FILES = {SAVED_IMAGES, visuals.FOLDER, *(f"{table}.csv" for table in COLUMNS)}
# Two runs are the same where these parts of run.json agree.
IDENTITY = ("format", "settings", "methods", "datasets", "metrics", "hardware", "versions")


class RunWriter:
    def __init__(self, folder: Path | None) -> None:
        self.folder = folder or DEFAULT_PARENT / f"{datetime.now():%Y%m%d-%H%M%S}-{token_hex(2)}"
        self.manifest: dict[str, Any] = {}
        self.visuals: list[visuals.Visuals] = []
        refuse_foreign_files(self.folder, MANIFEST, OUR_FILES)

    def begin(self, description: dict[str, Any]) -> None:
        """Claims the folder. Earlier results of the same run stay readable until `finish` replaces them."""
        manifest = {"format": FORMAT, "started": _now(), "finished": None, **description}
        self.manifest = json.loads(json.dumps(manifest, default=str))
        if self.folder.parent == DEFAULT_PARENT and not DEFAULT_PARENT.exists():
            DEFAULT_PARENT.mkdir(parents=True, exist_ok=True)
            (DEFAULT_PARENT / ".gitignore").write_text("*\n")
        self._refuse_other_run()
        if not (self.folder / MANIFEST).exists():
            write_json(self.folder / MANIFEST, self.manifest)

    def save_image(self, key: Row, pixels: Pixels) -> None:
        write_png(self._image_path(key), pixels)

    def add_visuals(self, of_one_set: visuals.Visuals) -> None:
        self.visuals.append(of_one_set)

    def discard_image(self, key: Row) -> None:
        """Removes what an earlier attempt at the same run saved for an output that has now failed."""
        if self.manifest["settings"]["save_images"]:
            self._image_path(key).unlink(missing_ok=True)

    def _image_path(self, key: Row) -> Path:
        seed = f"_seed{key['seed']}" if len(self.manifest["settings"]["seeds"]) > 1 else ""
        names = key["method"], key["dataset"], f"{key['image']}{seed}.png"
        return self.folder.joinpath(SAVED_IMAGES, *map(safe_name, names))

    def finish(self, rows: Rows) -> None:
        self._refuse_other_run()
        # Unfinished while the tables are swapped, so that a mixture of old and new ones never opens.
        write_json(self.folder / MANIFEST, self.manifest)
        tables = vars(rows)
        for name, table in tables.items():
            write_table(self.folder / f"{name}.csv", columns_of(name, self.manifest["metrics"]), table)
        visuals.write_visuals(self.folder, self.manifest, self.visuals)
        counts = {name: len(table) for name, table in tables.items()}
        write_json(self.folder / MANIFEST, self.manifest | {"finished": _now(), "rows": counts})

    def _refuse_other_run(self) -> None:
        if not (self.folder / MANIFEST).exists():
            return
        stored = read_json(self.folder / MANIFEST)
        if differing := [key for key in IDENTITY if stored.get(key) != self.manifest[key]]:
            raise InputError(
                f"{self.folder} holds a different run (other {', '.join(differing)}). "
                "Give --out a new folder."
            )


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
