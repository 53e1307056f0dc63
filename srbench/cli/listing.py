"""`srbench list`."""

from collections.abc import Callable
from typing import NamedTuple

import click

from srbench.hookspecs import Dataset, Metric
from srbench.metrics.protocols import PROTOCOLS
from srbench.registry import Catalogue, Item, installed
from srbench.specs import choices, option_types, spell

# What stands for an option's value, by the name of its type.
PLACEHOLDERS = {"int": "N", "float": "X", "Path": "PATH"}


def _method_rows() -> list[list[str]]:
    methods = installed().methods
    return [
        [method.name, ",".join(map(str, method.scales)), _describe(method, methods)]
        for method in methods.everything()
    ]


def _dataset_rows() -> list[list[str]]:
    datasets = installed().datasets
    return [[dataset.name, _describe(dataset, datasets), dataset.terms] for dataset in datasets.everything()]


def _metric_rows() -> list[list[str]]:
    metrics = installed().metrics
    return [[metric.name, _direction(metric), _describe(metric, metrics)] for metric in metrics.everything()]


def _protocol_rows() -> list[list[str]]:
    return [[protocol.name, protocol.summary, protocol.used_by] for protocol in PROTOCOLS.values()]


def _degradation_rows() -> list[list[str]]:
    degradations = installed().degradations
    return [[step.name, _describe(step, degradations)] for step in degradations.everything()]


def _direction(metric: Metric) -> str:
    # `details` may set the direction. It is not called here, since it may import a heavy library.
    if metric.details:
        return "by option"
    return "higher" if metric.higher_is_better else "lower"


def _describe(item: Item, catalogue: Catalogue[Item]) -> str:
    """Its summary, with an indented line for each option."""
    lines = [item.summary]
    if not isinstance(item, Dataset):
        lines += _option_lines(item.options)
    namesakes = [other for other in catalogue.everything() if other.name == item.name]
    if len(namesakes) > 1 and (plugin := catalogue.plugin_of(item)):
        lines.append(f"From {plugin.title}. This name is offered more than once, so it cannot be used.")
    return "\n  ".join(lines)


def _option_lines(options: type) -> list[str]:
    """Lines such as `recipe=quick|paper [quick]`, with the default in brackets."""
    defaults = options()
    lines = []
    for name, option_type in option_types(options).items():
        values = "|".join(choices(option_type)) or PLACEHOLDERS.get(option_type.__name__, "TEXT")
        default = getattr(defaults, name)
        lines.append(f"{name}={values}" if default is None else f"{name}={values} [{spell(default)}]")
    return lines


class Listing(NamedTuple):
    title: str
    headers: list[str]
    rows: Callable[[], list[list[str]]]


LISTINGS = {
    "methods": Listing(
        "Methods, as name[:option=value...]. Each also takes label=TEXT, ensemble=8 and backproject=N, "
        "and a zero-shot method takes told=true.",
        ["Name", "Scales", "What it is"],
        _method_rows,
    ),
    "datasets": Listing(
        "Data sets. The path of a folder of images works too.", ["Name", "What it is", "Terms"], _dataset_rows
    ),
    "metrics": Listing("Metrics, as name[:option=value...].", ["Name", "Better", "What it is"], _metric_rows),
    "protocols": Listing("Protocols", ["Name", "What is scored", "Used by"], _protocol_rows),
    "degradations": Listing(
        "Degradations, joined with +, as in blur:sigma=2+noise:sigma=10.",
        ["Name", "What it does"],
        _degradation_rows,
    ),
}


@click.command("list")
@click.argument("kind", type=click.Choice(list(LISTINGS)), required=False)
def list_command(kind: str | None) -> None:
    """Show the installed methods, data sets, metrics and more."""
    from rich.text import Text

    from srbench.report.tables.terminal import new_rich_table, print_rich_table

    listings = [LISTINGS[kind]] if kind else list(LISTINGS.values())
    for index, listing in enumerate(listings):
        table = new_rich_table(listing.headers)
        for row in listing.rows():
            table.add_row(*map(Text, row))
        if index > 0:
            click.echo()
        print_rich_table(listing.title, table)
