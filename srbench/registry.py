"""Finds plugins through the `srbench` entry-point group and collects what they offer."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import pluggy

from srbench import hookspecs
from srbench.errors import InputError, look_up, one_line, unknown
from srbench.hookspecs import Dataset, Degradation, Method, Metric

log = logging.getLogger(__name__)

OFFERS = {"methods": Method, "datasets": Dataset, "metrics": Metric, "degradations": Degradation}
PYIQA = "pyiqa:"


@dataclass
class Registry:
    manager: pluggy.PluginManager
    methods: dict[str, Method] = field(default_factory=dict)
    datasets: dict[str, Dataset] = field(default_factory=dict)
    metrics: dict[str, Metric] = field(default_factory=dict)
    degradations: dict[str, Degradation] = field(default_factory=dict)
    providers: dict[tuple[str, str], str] = field(default_factory=dict)
    """The plugin and release behind each (kind, name)."""
    modules: dict[str, str] = field(default_factory=dict)
    """Each provider's module."""

    def module_of(self, kind: str, item: Method | Metric | Degradation) -> str | None:
        """None for what no installed plugin offers."""
        offered = getattr(self, kind).get(item.name) is item
        return self.modules[self.providers[kind, item.name]] if offered else None

    def metric(self, name: str) -> Metric:
        if name in self.metrics or not name.startswith(PYIQA):
            return look_up("metric", name, self.metrics)
        from srbench.metrics.pyiqa_bridge import pyiqa_metric

        return pyiqa_metric(name.removeprefix(PYIQA))


@cache
def installed() -> Registry:
    return discover(entry_points(group="srbench"))


def discover(points: Iterable[EntryPoint]) -> Registry:
    registry = Registry(pluggy.PluginManager("srbench"))
    registry.manager.add_hookspecs(hookspecs)
    for point in points:
        provider = f"{point.value} ({point.dist.name} {point.dist.version})" if point.dist else point.value
        try:
            plugin = point.load()
        except Exception as error:
            log.warning("Plugin %s failed to import and is left out: %s", provider, one_line(error))
            continue
        registry.modules[provider] = point.module
        _register(registry, plugin, provider)
    return registry


def _register(registry: Registry, plugin: object, provider: str) -> None:
    manager = registry.manager
    hooks = [name for name in vars(hookspecs) if name.startswith("srbench_")]
    for name in dir(plugin):
        if name not in hooks and manager.parse_hookimpl_opts(plugin, name) is not None:
            raise InputError(f"Plugin {provider}: {unknown('hook', name, hooks)}")
    others = manager.get_plugins()
    try:
        manager.register(plugin, provider)
    except pluggy.PluginValidationError as error:
        raise InputError(str(error)) from error
    try:
        offers = {
            kind: [
                item for items in manager.subset_hook_caller(f"srbench_{kind}", others)() for item in items
            ]
            for kind in OFFERS
        }
    except Exception as error:
        log.warning("Plugin %s failed to list its offers and is left out: %s", provider, one_line(error))
        manager.unregister(plugin)
        return
    for kind, items in offers.items():
        for item in items:
            _add(registry, kind, item, provider)


def _add(registry: Registry, kind: str, item: Any, provider: str) -> None:
    if not isinstance(item, OFFERS[kind]):
        raise InputError(f"Plugin {provider}: srbench_{kind} must return srbench.{OFFERS[kind].__name__}s.")
    name = vars(item)["name"]
    if first := registry.providers.get((kind, name)):
        raise InputError(
            f"Two {kind} are named {name!r}, in {first} and {provider}. Rename or uninstall one."
        )
    getattr(registry, kind)[name] = item
    registry.providers[kind, name] = provider
