"""Checks a run's tables against each other and run.json, which finds what a spreadsheet did to them."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from srbench.errors import InputError
from srbench.metrics.protocols import PROTOCOLS

# A spreadsheet that keeps ten digits has changed nothing that is shown.
RELATIVE_SLACK = 1e-7


def require_consistent(folder: Path, manifest: dict[str, Any], tables: dict[str, pd.DataFrame]) -> None:
    def damaged(table: str, cause: str) -> InputError:
        return InputError(f"{folder / table}.csv is damaged: {cause}. Restore it, or repeat the run.")

    for name, table in tables.items():
        if len(table) != (written := manifest["rows"][name]):
            raise damaged(name, f"it has {len(table)} rows of {written}")
    summary, images, datasets = tables["summary"], tables["images"], manifest["datasets"]
    known = {
        "method": set(manifest["methods"]),
        "dataset": set(datasets),
        "image": {image for dataset in datasets.values() for image in dataset["images"]},
        "fingerprint": {dataset["fingerprint"] for dataset in datasets.values()},
    }
    for name, table in tables.items():
        for column in known.keys() & set(table.columns):
            if strange := set(table[column].unique()) - known[column] - {""}:
                cause = f"run.json has no {column} {min(strange)!r}; a spreadsheet may have rewritten it"
                raise damaged(name, cause)
    for name, key in (("summary", ["method", "dataset"]), ("images", ["method", "dataset", "image", "seed"])):
        if tables[name].duplicated(key).any():
            raise damaged(name, "it has a row twice")
    protocol = PROTOCOLS.get(manifest["settings"]["protocol"], PROTOCOLS["y"])
    places = images.groupby(["method", "dataset"]).indices
    scores = {metric: images[metric].to_numpy() for metric in manifest["metrics"]}
    for row in summary[summary["status"] == "ok"].to_dict("records"):
        cell, subject = (
            places.get((row["method"], row["dataset"]), []),
            f"{row['method']} on {row['dataset']}",
        )
        if len(cell) != row["images"] * row["seeds"]:
            raise damaged("images", f"it lacks images of {subject}")
        for metric, values in scores.items():
            if not np.isclose(
                protocol.mean(metric, values[cell].tolist()), row[metric], RELATIVE_SLACK, 1e-12
            ):
                cause = (
                    f"{metric} of {subject} is not the mean in images.csv; a spreadsheet may have rounded one"
                )
                raise damaged("summary", cause)
    timings = tables["timings"]
    medians = (
        timings[(timings["kind"] == "forward") & (timings["batch"] == 1)]
        .groupby("method")["seconds"]
        .median()
    )
    timed = summary.dropna(subset="latency_ms")
    agree = np.allclose(1000 * timed["method"].map(medians).astype(float), timed["latency_ms"], 1e-4)
    if not agree or not (timings["seconds"] > 0).all():
        raise damaged(
            "timings", "it does not give summary.csv's latencies; a spreadsheet may have rounded one"
        )
