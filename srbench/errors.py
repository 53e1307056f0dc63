"""The error for mistakes that a user can correct, and helpers for writing its messages."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import TypeVar

T = TypeVar("T")


class InputError(Exception):
    """A mistake in the usage or the input, such as an unknown option or a missing file.

    Its message is one line that gives the cause and says what to do. The command line prints that line with
    no traceback, and exits with status 2. Raise it from a plugin's loader for anything that the user can
    correct: it stops the run, whereas any other error there fails only that method's rows.

    Example:
        >>> import srbench
        >>> try:
        ...     srbench.fetch("sampel")
        ... except srbench.InputError as error:
        ...     print(error)
        Unknown data set 'sampel'. Did you mean 'sample'? A folder's path works too.
    """


class RunStoppedError(InputError):
    """A fault of the machine or the cluster. It stops the whole run; a method's fault fails only its row."""


def unknown_name_error(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for an unknown name. It suggests the closest known name, or else lists them all."""
    choices = sorted(known)
    if close := get_close_matches(name.lower(), choices, n=1):
        return InputError(f"Unknown {kind} {name!r}. Did you mean {close[0]!r}?")
    return InputError(f"Unknown {kind} {name!r}. Choose from: {', '.join(choices)}.")


def look_up(kind: str, name: str, known: Mapping[str, T]) -> T:
    if name not in known:
        raise unknown_name_error(kind, name, known)
    return known[name]


def short_list(names: Sequence[str], most: int = 8) -> str:
    """Joins the first names with commas and counts the rest, so that a message stays one readable line."""
    listed = ", ".join(names[:most])
    if len(names) > most:
        return f"{listed} and {len(names) - most} more"
    return listed


def join_with_and(words: Sequence[str]) -> str:
    """As in "a, b and c"."""
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def one_line(error: BaseException) -> str:
    """The error as one line of text, to show in place of a traceback."""
    message = " ".join(str(error).split())
    if isinstance(error, InputError):
        return message
    return f"{type(error).__name__}: {message}" if message else type(error).__name__
