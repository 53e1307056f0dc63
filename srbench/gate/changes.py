"""What two runs record as changed, which is where to look for the cause of a regression."""

from collections.abc import Iterable

from srbench.errors import join_with_and
from srbench.results import without_identity
from srbench.results.measurements import describe_precision
from srbench.results.records import MethodRecord, RunRecord


def describe_changes(base: RunRecord, new: RunRecord, methods: Iterable[str]) -> list[str]:
    """A phrase for each of these methods that both runs loaded, and for each change in the environment."""
    phrases = []
    for name in methods:
        if _was_loaded(name, base) and _was_loaded(name, new):
            phrases.append(f"{name} {_describe_method(base.methods[name], new.methods[name])}")
    before, after = _environment(base), _environment(new)
    for key in before | after:
        if before.get(key) != after.get(key):
            phrases.append(f"{key} was {before.get(key)}, and is {after.get(key)}")
    return phrases


def _was_loaded(name: str, run: RunRecord) -> bool:
    return name in run.methods and run.methods[name].card is not None


def _describe_method(base: MethodRecord, new: MethodRecord) -> str:
    if base.identity is None or new.identity is None:
        return without_identity.describe_change(base, new)
    if changed := base.identity.changes(new.identity):
        return f"changed its {join_with_and(changed)}"
    if base.identity.is_same_method(new.identity):
        return "kept its weights, code and options"
    return "has no recorded change, but the runs cannot show that it is the same method"


def _environment(run: RunRecord) -> dict[str, object]:
    """What can move a score besides the method itself, under the words that name it in a phrase."""
    settings = run.settings
    return {
        "the device": run.hardware.device,
        "the precision": describe_precision(settings),
        "tiling": f"{settings.tile}+{settings.tile_overlap} px" if settings.tile else "off",
        "the list of seeds": list(settings.seeds),
        **run.versions,
    }
