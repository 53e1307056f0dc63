"""The error that users can mend, and the wording shared by its messages."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import TypeVar

T = TypeVar("T")


class InputError(Exception):
    """Bad usage or input. The message is one line that gives the cause and the remedy."""


class RunStoppedError(InputError):
    """A fault of the machine or the cluster. It stops the run, where a method's fault only fails its cell."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    choices = sorted(known)
    if close := get_close_matches(name.lower(), choices, n=1):
        return InputError(f"Unknown {kind} {name!r}. Did you mean {close[0]!r}?")
    return InputError(f"Unknown {kind} {name!r}. Choose from: {', '.join(choices)}.")


def look_up(kind: str, name: str, known: Mapping[str, T]) -> T:
    if name not in known:
        raise unknown(kind, name, known)
    return known[name]


def some(names: Sequence[str], most: int = 8) -> str:
    """A list that stays one readable line."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def one_line(error: BaseException) -> str:
    """The error as it is shown without a traceback."""
    message = " ".join(str(error).split())
    if isinstance(error, InputError):
        return message
    return f"{type(error).__name__}: {message}" if message else type(error).__name__
