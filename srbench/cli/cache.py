"""`srbench cache`."""

import click

from srbench.cache.store import Store


@click.command("cache")
@click.argument("action", type=click.Choice(["info", "clear"]), default="info")
def cache_command(action: str) -> None:
    """Show or clear the work kept between runs. Downloads stay."""
    from srbench.report.console import new_table, show

    store = Store()
    usage = store.usage()
    if action == "clear":
        store.clear()
        click.echo(f"Cleared {sum(size for _, size in usage.values()) / 1e6:,.1f} MB from {store.folder}")
        return
    table = new_table(["Kind", "Entries", "MB"], numbers=["Entries", "MB"])
    for kind, (count, size) in usage.items():
        table.add_row(kind, f"{count:,}", f"{size / 1e6:,.1f}")
    show(str(store.folder), table, [f"The limit is {store.limit / 1e9:g} GB; SRBENCH_CACHE_GB sets it."])
