"""Finds plugins through the `srbench` entry-point group and collects what they offer."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Generic, TypeVar

import pluggy

from srbench import hookspecs
from srbench.errors import InputError, one_line, unknown_name_error
from srbench.hookspecs import Dataset, Degradation, Method, Metric

log = logging.getLogger(__name__)

Item = TypeVar("Item", Method, Dataset, Metric, Degradation)

# What each `srbench_KIND` hook returns.
ITEM_TYPES = {"methods": Method, "datasets": Dataset, "metrics": Metric, "degradations": Degradation}


@dataclass(frozen=True)
class Plugin:
    title: str
    """Its entry point and release, as messages and run.json name it."""
    module: str


class Catalogue(Mapping[str, Item], Generic[Item]):
    """All that the plugins offer of one kind, by name.

    Two plugins may offer one name. That is an error only when the name is looked up, so that a newly
    installed plugin or a new built-in method breaks no command that does not use it.
    """

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.offers: list[tuple[Item, Plugin]] = []

    def __getitem__(self, name: str) -> Item:
        found = [(item, plugin) for item, plugin in self.offers if item.name == name]
        if not found:
            raise KeyError(name)
        if len(found) > 1:
            plugins = " and ".join(plugin.title for _, plugin in found)
            raise InputError(
                f"Several {self.kind} are named {name!r}, in {plugins}. Rename or uninstall one."
            )
        return found[0][0]

    def __contains__(self, name: object) -> bool:
        return any(item.name == name for item, _ in self.offers)

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(item.name for item, _ in self.offers))

    def __len__(self) -> int:
        return len({item.name for item, _ in self.offers})

    def everything(self) -> list[Item]:
        """Every item, also those that share a name."""
        return [item for item, _ in self.offers]

    def plugin_of(self, item: Item) -> Plugin | None:
        """The plugin that offers this very object. None for one that a script made."""
        return next((plugin for offered, plugin in self.offers if offered is item), None)


@dataclass
class Registry:
    manager: pluggy.PluginManager
    methods: Catalogue[Method] = field(default_factory=lambda: Catalogue("methods"))
    datasets: Catalogue[Dataset] = field(default_factory=lambda: Catalogue("data sets"))
    metrics: Catalogue[Metric] = field(default_factory=lambda: Catalogue("metrics"))
    degradations: Catalogue[Degradation] = field(default_factory=lambda: Catalogue("degradations"))


@cache
def installed() -> Registry:
    """What the installed plugins offer. They are imported at the first call."""
    return discover(entry_points(group="srbench"))


def discover(points: Iterable[EntryPoint]) -> Registry:
    registry = Registry(pluggy.PluginManager("srbench"))
    registry.manager.add_hookspecs(hookspecs)
    for point in points:
        title = f"{point.value} ({point.dist.name} {point.dist.version})" if point.dist else point.value
        try:
            hooks = point.load()
        except Exception as error:
            log.warning("Plugin %s failed to import and is left out: %s", title, one_line(error))
            continue
        _register(registry, hooks, Plugin(title, point.module))
    return registry


def _register(registry: Registry, hooks: object, plugin: Plugin) -> None:
    manager = registry.manager
    hook_names = [name for name in vars(hookspecs) if name.startswith("srbench_")]
    for name in dir(hooks):
        if name not in hook_names and manager.parse_hookimpl_opts(hooks, name) is not None:
            raise InputError(f"Plugin {plugin.title}: {unknown_name_error('hook', name, hook_names)}")
    earlier_plugins = manager.get_plugins()
    try:
        manager.register(hooks, plugin.title)
    except pluggy.PluginValidationError as error:
        raise InputError(str(error)) from error

    offered: dict[str, list[Any]] = {}
    try:
        for kind in ITEM_TYPES:
            call_this_plugin = manager.subset_hook_caller(f"srbench_{kind}", remove_plugins=earlier_plugins)
            offered[kind] = [item for items in call_this_plugin() for item in items]
    except Exception as error:
        log.warning("Plugin %s failed to list its offers and is left out: %s", plugin.title, one_line(error))
        manager.unregister(hooks)
        return
    for kind, item_type in ITEM_TYPES.items():
        if not all(isinstance(item, item_type) for item in offered[kind]):
            raise InputError(
                f"Plugin {plugin.title}: srbench_{kind} must return srbench.{item_type.__name__}s."
            )
        getattr(registry, kind).offers += [(item, plugin) for item in offered[kind]]
