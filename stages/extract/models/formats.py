"""The conversions in the formats of printf and scanf."""

import re
from collections.abc import Iterator
from typing import NamedTuple

NUMERIC = "diouxXeEfFgGaApn*"

_PRINTED = re.compile(r"%[-+ #0'!,]*(\*?)\d*(?:\.(\*|\d*))?(?:hh?|ll?|[Ljt]|z(?=[diouxXn]))?(.)", re.S)
_SCANNED = re.compile(r"%(\*?)(\d*)(m?)(?:hh?|ll?|[Ljtz])?(\[\^?.[^]]*\]|.)", re.S)


class Conversion(NamedTuple):
    letter: str  # a width or precision that is an argument has *
    precision: int | None = None
    written: str = ""  # as the format has it
    quote: str = ""  # the one that is open there, or a blank for none. Empty if the format has nothing else


def conversions(format_: str) -> list[Conversion]:
    """How a printf format prints each argument; nothing, if it numbers them."""
    found: list[Conversion] = []
    quote, end = " ", 0
    for match in _PRINTED.finditer(format_):
        width, precision, letter = match.groups("")
        for mark in re.findall("['\"]", format_[end : match.start()]):
            quote = mark if quote == " " else " " if mark == quote else quote
        end = match.end()
        if letter == "$":
            return []
        if letter not in "%m":
            found += [Conversion("*")] * ((width == "*") + (precision == "*"))
            digits = int(precision) if precision.isdigit() else None
            found.append(Conversion(letter, digits, match[0], quote * (match[0] != format_)))
    return found


def is_escaped(conversion: Conversion, escaping: list[str]) -> bool:
    """`escaping` is the characters of a model's `escapes`: letters, each perhaps behind the quote that it needs."""
    listed = re.findall(r"""(['" ]?)(\w)""", "".join(escaping))
    return any(
        letter == conversion.letter and (not quote or conversion.quote in (quote, "")) for quote, letter in listed
    )


class Scanned(NamedTuple):
    """A string that a scanf format reads."""

    argument: int  # counted from the first behind the format
    width: int | None
    scanset: str  # what stands between its brackets, if it has any

    def admits(self, character: str) -> bool:
        listed = self.scanset.removeprefix("^")
        ranges = re.findall(r"(.)(?:-(.))?", listed, re.S)
        is_listed = any(first <= character <= max(first, last) for first, last in ranges)
        return not listed or is_listed == (listed == self.scanset)


def scanned_strings(format_: str) -> Iterator[Scanned]:
    assigning = [match for match in _SCANNED.findall(format_) if not match[0] and match[3] != "%"]
    for index, (_, width, allocates, letter) in enumerate(assigning):
        if letter[0] in "s[" and not allocates:
            yield Scanned(index, int(width) if width else None, letter[1:-1])
