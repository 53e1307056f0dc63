"""`srbench list`."""

from collections.abc import Callable

import click

from srbench.hookspecs import Degradation, Method
from srbench.metrics.protocols import PROTOCOLS
from srbench.registry import installed
from srbench.specs import choices, option_types, spell

PLACEHOLDERS = {"int": "N", "float": "X", "Path": "PATH"}


def _methods() -> list[list[str]]:
    methods = installed().methods.values()
    return [["Name", "Scales", "What it is"]] + [
        [m.name, ",".join(map(str, m.scales)), "\n  ".join([m.summary, *_options(m)])] for m in methods
    ]


def _options(owner: Method | Degradation) -> list[str]:
    lines = []
    for name, kind in option_types(owner.options).items():
        default = getattr(owner.options(), name)
        values = "|".join(choices(kind)) or PLACEHOLDERS.get(kind.__name__, "TEXT")
        lines.append(f"{name}={values}" + ("" if default is None else f" [{spell(default)}]"))
    return lines


def _datasets() -> list[list[str]]:
    return [["Name", "What it is", "Terms"]] + [
        [d.name, d.summary, d.terms] for d in installed().datasets.values()
    ]


def _metrics() -> list[list[str]]:
    metrics = installed().metrics.values()
    return [["Name", "Better", "What it is"]] + [
        [m.name, "higher" if m.higher_is_better else "lower", m.summary] for m in metrics
    ]


def _protocols() -> list[list[str]]:
    return [["Name", "What is scored", "Used by"]] + [
        [p.name, p.summary, p.used_by] for p in PROTOCOLS.values()
    ]


def _degradations() -> list[list[str]]:
    steps = installed().degradations.values()
    return [["Name", "What it does"]] + [[d.name, "\n  ".join([d.summary, *_options(d)])] for d in steps]


# Each kind's title, and its header followed by its rows.
KINDS: dict[str, tuple[str, Callable[[], list[list[str]]]]] = {
    "methods": (
        "Methods, as name[:option=value...]. Each also takes label=TEXT, ensemble=8 and backproject=N, "
        "and a zero-shot one told=true.",
        _methods,
    ),
    "datasets": ("Data sets. The path of a folder of images works too.", _datasets),
    "metrics": ("Metrics. With pyiqa installed, pyiqa:NAME works too.", _metrics),
    "protocols": ("Protocols", _protocols),
    "degradations": ("Degradations, joined with +, as in blur:sigma=2+noise:sigma=10.", _degradations),
}


@click.command("list")
@click.argument("kind", type=click.Choice(list(KINDS)), required=False)
def list_command(kind: str | None) -> None:
    """Show the methods, data sets, metrics and more on offer."""
    from rich.text import Text

    from srbench.report.console import new_table, show

    for index, (title, listing) in enumerate([KINDS[kind]] if kind else KINDS.values()):
        header, *rows = listing()
        table = new_table(header)
        for row in rows:
            table.add_row(*map(Text, row))
        show("\n" * (index > 0) + title, table)
