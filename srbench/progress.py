"""Progress with a time estimate, on stderr: a live bar in a terminal, occasional lines in a log.

Progress is shown only if the `srbench` logger is enabled for INFO, as it is on the command line.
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
    if seconds < 10:
        return f"{seconds:.1f} s"
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"


@contextmanager
def track(title: str, *, start: float = 0.0, quiet: bool = False) -> Iterator[Callable[[float, str], None]]:
    """Yields `update(done, detail)`, which takes the finished share of the work (0 to 1) and a short status.

    `start` is the share that was finished beforehand, which the estimate leaves out. With `quiet`, only the
    live bar is shown: there is no estimate, and no last line that says how long the work took.
    """
    console = Console(stderr=True)
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=20),
        TaskProgressColumn(),
        TextColumn("{task.fields[status]}", markup=False),
        console=console,
        transient=True,
        refresh_per_second=2,  # drawing takes processor time from the fits that are being timed
        disable=not (console.is_interactive and log.isEnabledFor(logging.INFO)),
    )
    task = bar.add_task(title, total=1, status="")
    began = time.monotonic()
    working_since = began
    next_line_s = FIRST_LINE_S

    def update(done: float, detail: str) -> None:
        nonlocal next_line_s, working_since
        if done <= start:
            working_since = time.monotonic()
        elapsed = time.monotonic() - working_since
        can_estimate = start < done < 1 and elapsed > 1 and not quiet
        estimate = ""
        if can_estimate:
            estimate = f"about {duration(elapsed * (1 - done) / (done - start))} left, "
        bar.update(task, completed=done, status=estimate + detail)
        if bar.disable and can_estimate and elapsed >= next_line_s:
            log.info("%s: %.0f%%, %s%s", title, 100 * done, estimate, detail)
            next_line_s = int(elapsed) + LINE_EVERY_S

    with bar:
        yield update
    if not quiet:
        log.info("%s: took %s", title, duration(time.monotonic() - began))
