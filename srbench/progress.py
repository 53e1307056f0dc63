"""Progress with a time estimate, on stderr: a live bar in a terminal, occasional lines in a log.

It shows where the `srbench` logger lets INFO through, as the command line has it.
"""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

log = logging.getLogger(__name__)

FIRST_LINE_S = 5
LINE_EVERY_S = 60


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


@contextmanager
def track(title: str, *, start: float = 0.0, quiet: bool = False) -> Iterator[Callable[[float, str], None]]:
    """Yields a function that takes the share of the work that is done, and what is being worked on.

    A `quiet` one has only the live bar: no estimate, and no last line that says how long the work took.
    """
    console = Console(stderr=True)
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=20),
        TaskProgressColumn(),
        TextColumn("{task.fields[status]}", markup=False),
        console=console,
        transient=True,
        refresh_per_second=2,  # drawing shares the processor with fits that are being timed
        disable=not (console.is_interactive and log.isEnabledFor(logging.INFO)),
    )
    task = bar.add_task(title, total=1, status="")
    began = moving_since = time.monotonic()
    next_line = FIRST_LINE_S

    def update(done: float, detail: str) -> None:
        nonlocal next_line, moving_since
        if done <= start:
            moving_since = time.monotonic()
        elapsed = time.monotonic() - moving_since
        measured = start < done < 1 and elapsed > 1 and not quiet
        left = f"about {duration(elapsed * (1 - done) / (done - start))} left, " if measured else ""
        bar.update(task, completed=done, status=left + detail)
        if bar.disable and measured and elapsed >= next_line:
            log.info("%s: %.0f%%, %s%s", title, 100 * done, left, detail)
            next_line = int(elapsed) + LINE_EVERY_S

    with bar:
        yield update
    if not quiet:
        log.info("%s: took %s", title, duration(time.monotonic() - began))
