"""What surrounds every command: exit statuses, messages on stderr, and errors shown as one line."""

import logging
import sys
from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NoReturn

import click

from srbench.errors import InputError, one_line


class ExitStatus(IntEnum):
    DONE = 0
    FAILED = 1
    BAD_INPUT = 2
    INTERRUPTED = 130


class StderrHandler(logging.Handler):
    def __init__(self, *, tracebacks: bool) -> None:
        super().__init__()
        self.tracebacks = tracebacks

    def emit(self, record: logging.LogRecord) -> None:
        # sys.stderr is looked up each time: a live progress bar replaces it, to keep messages above the bar.
        print(self.format(record) if self.tracebacks else record.getMessage(), file=sys.stderr)


class CommandGroup(click.Group):
    """Adds `--debug` to every command, and turns each error into a message and an exit status."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, context_settings={"help_option_names": ["-h", "--help"]}, **kwargs)
        # It is accepted before or after the command's name. `main` reads it from the arguments itself,
        # because it is needed after click has returned.
        debug = click.Option(["--debug"], is_flag=True, expose_value=False, help="Show tracebacks.")
        for command in (self, *self.commands.values()):
            command.params.append(debug)

    def main(self, args: Sequence[str] | None = None, *more: Any, **extra: Any) -> NoReturn:
        debug = "--debug" in (sys.argv[1:] if args is None else args)
        handler = StderrHandler(tracebacks=debug)
        log = logging.getLogger("srbench")
        log.setLevel(logging.INFO)
        log.addHandler(handler)
        extra["standalone_mode"] = False  # click then raises its errors, to be handled below
        try:
            status = super().main(args, *more, **extra)
            sys.exit(status or ExitStatus.DONE)
        except click.exceptions.NoArgsIsHelpError as error:
            click.echo(error.format_message())
            sys.exit(ExitStatus.BAD_INPUT)
        except click.ClickException as error:
            _exit_with(f"Error: {' '.join(error.format_message().split())}", ExitStatus.BAD_INPUT)
        except click.Abort:
            _exit_with("Interrupted.", ExitStatus.INTERRUPTED)
        except Exception as error:
            if debug:
                raise
            if isinstance(error, InputError | OSError):
                _exit_with(f"Error: {one_line(error)}", ExitStatus.BAD_INPUT)
            _exit_with(f"Error: {one_line(error)} (--debug shows where)", ExitStatus.FAILED)
        finally:
            log.removeHandler(handler)


def _exit_with(message: str, status: ExitStatus) -> NoReturn:
    click.echo(message, err=True)
    sys.exit(status)
