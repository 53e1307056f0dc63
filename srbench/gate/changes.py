"""What two runs' run.json files say has changed, which is where to look for a regression's cause."""

from collections.abc import Iterable, Mapping
from typing import Any

from srbench.results.entries import mode_of
from srbench.results.folder import Results


def changes(base: Results, new: Results, methods: Iterable[str]) -> list[str]:
    """A phrase for each of these methods that both runs loaded, and one for each change around them."""
    old, now = base.manifest, new.manifest
    found = []
    for name in methods:
        if all("card" in run["methods"].get(name, {}) for run in (old, now)):
            parts = _differing(_parts(old["methods"][name]), _parts(now["methods"][name]))
            found.append(
                f"{name} changed its {' and '.join(parts)}"
                if parts
                else f"{name} kept its weights and options"
            )
    before, after = _surroundings(old), _surroundings(now)
    return found + [
        f"{key} was {before.get(key)}, and is {after.get(key)}" for key in _differing(before, after)
    ]


def _parts(method: Mapping[str, Any]) -> dict[str, Any]:
    stored = {key: method.get(key) for key in ("weights_sha256", "outputs_sha256")}
    parts = method["card"] | stored | {"options": method["spec"]}
    return {key.removesuffix("_sha256"): value for key, value in parts.items()}


def _surroundings(manifest: Mapping[str, Any]) -> dict[str, Any]:
    settings = manifest["settings"]
    tiles = f"{settings['tile']}+{settings['tile_overlap']} px" if settings.get("tile") else "off"
    return {
        "the device": manifest["hardware"]["device"],
        "the precision": mode_of(settings),
        "tiling": tiles,
        "the list of seeds": settings["seeds"],
        **manifest["versions"],
    }


def _differing(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    return [key for key in {**old, **new} if old.get(key) != new.get(key)]
