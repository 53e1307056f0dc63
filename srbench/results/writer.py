"""Writes a run folder, and never over someone else's files or another run."""

import json
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex
from typing import Any

import msgspec

from srbench.errors import InputError, join_with_and
from srbench.files import read_json, require_own_folder, safe_name, write_json
from srbench.hookspecs import Pixels
from srbench.images.pixels import write_png
from srbench.results import visuals
from srbench.results.folder import MANIFEST, load
from srbench.results.records import RunRecord
from srbench.results.rows import RunRows
from srbench.results.tables import COLUMNS, columns_of, write_table

DEFAULT_PARENT = Path("results", "local")
SAVED_IMAGES = "images"
OUR_FILES = {SAVED_IMAGES, visuals.FOLDER, *(f"{table}.csv" for table in COLUMNS)}
# A run may replace an earlier one only where these parts of run.json agree, and each method is the same.
MUST_AGREE = ("format", "settings", "datasets", "metrics", "hardware", "versions")


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def usable_folder(out: Path | None) -> Path:
    """Returns `out` unless it holds other files than a run's. For None it returns a new default folder."""
    folder = out or DEFAULT_PARENT / f"{datetime.now():%Y%m%d-%H%M%S}-{token_hex(2)}"
    require_own_folder(folder, MANIFEST, OUR_FILES)
    return folder


class RunWriter:
    def __init__(self, folder: Path, record: RunRecord) -> None:
        """Claims the folder. Earlier results of the same run stay readable until `finish` replaces them."""
        self.folder = folder
        # As it will read back from the file, where a path has become text, so that the two can be compared.
        self.record = _as_record(json.loads(json.dumps(asdict(record), default=str)))
        self.visuals: list[visuals.Visuals] = []
        try:
            if folder.parent == DEFAULT_PARENT and not DEFAULT_PARENT.exists():
                DEFAULT_PARENT.mkdir(parents=True, exist_ok=True)
                (DEFAULT_PARENT / ".gitignore").write_text("*\n")
            self._refuse_other_run()
            if not (folder / MANIFEST).exists():
                write_json(folder / MANIFEST, asdict(self.record))
        except OSError as error:
            raise InputError(
                f"Cannot write to {folder} ({error.strerror}). Give --out another folder."
            ) from error

    def save_image(self, method: str, dataset: str, image: str, seed: int, pixels: Pixels | None) -> None:
        """For an output that failed, `pixels` is None. What an earlier attempt saved is then removed."""
        file = f"{image}_seed{seed}.png" if len(self.record.settings.seeds) > 1 else f"{image}.png"
        path = self.folder / SAVED_IMAGES / safe_name(method) / safe_name(dataset) / safe_name(file)
        if pixels is None:
            path.unlink(missing_ok=True)
        else:
            write_png(path, pixels)

    def add_visuals(self, of_one_set: visuals.Visuals) -> None:
        self.visuals.append(of_one_set)

    def finish(self, rows: RunRows) -> None:
        self._refuse_other_run()  # another run may have taken the folder meanwhile
        # The run is marked unfinished while its tables are swapped, so a mix of old and new never opens.
        manifest = asdict(self.record)
        write_json(self.folder / MANIFEST, manifest)
        for name, table in vars(rows).items():
            columns = columns_of(name, self.record.metrics)
            write_table(self.folder / f"{name}.csv", columns, [_by_column(row) for row in table])
        visuals.write_visuals(self.folder, manifest, self.visuals)
        counts = {name: len(table) for name, table in vars(rows).items()}
        write_json(self.folder / MANIFEST, asdict(replace(self.record, finished=timestamp(), rows=counts)))

    def _refuse_other_run(self) -> None:
        if not (self.folder / MANIFEST).exists():
            return
        try:
            stored = _as_record(read_json(self.folder / MANIFEST))
        except msgspec.ValidationError as error:
            raise InputError(
                f"{self.folder / MANIFEST} is not one that srbench wrote. Give --out a new folder."
            ) from error
        other_parts = [part for part in MUST_AGREE if getattr(stored, part) != getattr(self.record, part)]
        if stored.methods.keys() != self.record.methods.keys():
            other_parts.insert(0, "methods")
        if other_parts:
            reasons = [f"other {', '.join(other_parts)}"]
        elif not stored.finished:  # it has no results that a changed method could replace
            reasons = []
        else:
            reasons = [reason for name in stored.methods if (reason := self._method_change(stored, name))]
        if reasons:
            raise InputError(
                f"{self.folder} holds a different run ({'; '.join(reasons)}). Give --out a new folder."
            )

    def _method_change(self, stored: RunRecord, name: str) -> str | None:
        """Why this method's stored results must not be replaced, if there is a reason."""
        before, now = stored.methods[name].identity, self.record.methods[name].identity
        if stored.methods[name].origin is None:  # it failed to load, and so has no results
            return None
        if before is None or now is None:
            return f"{name} now fails to load" if now is None else f"{name} is stored without an identity"
        if changes := before.changes(now):
            return f"{name} changed its {join_with_and(changes)}"
        if before.is_same_method(now):
            return None
        summary = load(self.folder).summary
        has_scores = ((summary["method"] == name) & (summary["status"] == "ok")).any()
        return (
            f"{name} fails on the probe image, so srbench cannot tell if it changed" if has_scores else None
        )


def _as_record(manifest: dict[str, Any]) -> RunRecord:
    return msgspec.convert(manifest, RunRecord, strict=False)


def _by_column(row: Any) -> dict[str, Any]:
    """A row as the CSV file has it, with a column for each metric."""
    values = dict(vars(row))
    scores = values.pop("scores", {})
    return values | scores
