"""How names and numbers are written in tables and figures."""

import math

COUNT_SUFFIXES = ("", "k", "M", "G", "T")


def printable(text: str) -> str:
    """Spells out line breaks and escape codes, which would otherwise break a table's layout."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def three_digits(value: float) -> str:
    """At least three significant digits and no exponent, as in 0.0123, 12.3 and 1,234."""
    decimals = max(0, 2 - math.floor(math.log10(value))) if value else 0
    return f"{value:,.{decimals}f}"


def abbreviated(count: float) -> str:
    """A count such as 1.52M."""
    rounded = float(f"{count:.3g}")  # rounded first, so that 999,600 becomes 1.00M
    power = min(len(COUNT_SUFFIXES) - 1, int(math.log10(max(rounded, 1)) // 3))
    if power == 0:
        return f"{count:.0f}"
    return three_digits(rounded / 1000**power) + COUNT_SUFFIXES[power]
