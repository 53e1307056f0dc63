"""What two runs' run.json files say has changed, which is where to look for a regression's cause."""

from collections.abc import Iterable, Mapping
from typing import Any

from srbench.results.folder import Results


def changes(base: Results, new: Results, methods: Iterable[str]) -> list[str]:
    """A phrase for each of these methods that both runs have, and one for each change around them."""
    old, now = base.manifest, new.manifest
    found = []
    for name in methods:
        if name in old["methods"] and name in now["methods"]:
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
    parts = method.get("card", {}) | stored | {"options": method["spec"]}
    return {key.removesuffix("_sha256"): value for key, value in parts.items()}


def _surroundings(manifest: Mapping[str, Any]) -> dict[str, Any]:
    settings = {
        f"--{key}": manifest["settings"].get(key) or "off" for key in ("precision", "compile", "tile")
    }
    return {"the device": manifest["hardware"]["device"], **settings, **manifest["versions"]}


def _differing(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    return [key for key in {**old, **new} if old.get(key) != new.get(key)]
