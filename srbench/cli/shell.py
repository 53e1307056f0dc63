"""What every command shares: exit statuses, messages on stderr, and errors as one line."""

import logging
import sys
from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NoReturn

import click

from srbench.errors import InputError, one_line
from srbench.results.records import DEFAULT_TILE_OVERLAP


class ExitStatus(IntEnum):
    DONE = 0
    FAILED = 1
    BAD_INPUT = 2
    INTERRUPTED = 130


class Messages(logging.Handler):
    def __init__(self, *, tracebacks: bool) -> None:
        super().__init__()
        self.tracebacks = tracebacks

    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time: a live progress bar stands in for stderr, to keep messages above itself.
        print(self.format(record) if self.tracebacks else record.getMessage(), file=sys.stderr)


class Shell(click.Group):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, context_settings={"help_option_names": ["-h", "--help"]}, **kwargs)
        # Accepted before or after the command's name. `main` reads it, since it must outlast click's parsing.
        debug = click.Option(["--debug"], is_flag=True, expose_value=False, help="Show tracebacks.")
        for command in (self, *self.commands.values()):
            command.params.append(debug)

    def main(self, args: Sequence[str] | None = None, *more: Any, **extra: Any) -> NoReturn:
        debug = "--debug" in (sys.argv[1:] if args is None else args)
        log, messages = logging.getLogger("srbench"), Messages(tracebacks=debug)
        log.setLevel(logging.INFO)
        log.addHandler(messages)
        try:
            sys.exit(super().main(args, *more, **{**extra, "standalone_mode": False}) or ExitStatus.DONE)
        except click.exceptions.NoArgsIsHelpError as error:
            click.echo(error.format_message())
            sys.exit(ExitStatus.BAD_INPUT)
        except click.ClickException as error:
            _stop(f"Error: {' '.join(error.format_message().split())}", ExitStatus.BAD_INPUT)
        except click.Abort:
            _stop("Interrupted.", ExitStatus.INTERRUPTED)
        except Exception as error:
            if debug:
                raise
            if isinstance(error, InputError | OSError):
                _stop(f"Error: {one_line(error)}", ExitStatus.BAD_INPUT)
            _stop(f"Error: {one_line(error)} (--debug shows where)", ExitStatus.FAILED)
        finally:
            log.removeHandler(messages)


def _stop(message: str, status: ExitStatus) -> NoReturn:
    click.echo(message, err=True)
    sys.exit(status)


device_option = click.option(
    "--device", default="auto", show_default=True, help="auto, cpu, cuda or cuda:N. auto prefers a GPU."
)
method_option = click.option("--method", required=True, metavar="M", help="As name[:option=value...].")
scale_option = click.option("--scale", default=4, show_default=True, help="The upscaling factor.")
seed_option = click.option("--seed", default=0, show_default=True, help="Seeds zero-shot fits.")
degradation_option = click.option(
    "--degradation",
    default="bicubic",
    show_default=True,
    metavar="D",
    help="How LR is made, such as blur+noise.",
)
tile_option = click.option(
    "--tile", type=int, metavar="N", help="Upscale N x N input pixels at a time, to need less memory."
)
overlap_option = click.option(
    "--tile-overlap",
    default=DEFAULT_TILE_OVERLAP,
    show_default=True,
    metavar="N",
    help="The pixels around a tile that it sees.",
)
