"""`srbench cache`."""

import click

from srbench.cache.store import Store


@click.command("cache")
@click.argument("action", type=click.Choice(["info", "clear"]), default="info")
def cache_command(action: str) -> None:
    """Show or clear the cache of outputs, scores and fits.

    Downloaded data sets and weights are not cleared.
    """
    from srbench.report.tables.terminal import new_rich_table, print_rich_table

    store = Store()
    usage = store.usage()
    if action == "clear":
        store.clear()
        total_bytes = sum(size for _, size in usage.values())
        click.echo(f"Cleared {total_bytes / 1e6:,.1f} MB from {store.folder}")
        return
    table = new_rich_table(["Kind", "Entries", "MB"], numeric=["Entries", "MB"])
    for kind, (count, size) in usage.items():
        table.add_row(kind, f"{count:,}", f"{size / 1e6:,.1f}")
    note = f"The limit is {store.limit / 1e9:g} GB. Set SRBENCH_CACHE_GB to change it."
    print_rich_table(str(store.folder), table, [note])
