"""The error for input that the user must correct."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Bad input or usage. The message is shown as it is, so it names the file, the line and the cause."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """The end of a message that suggests the nearest choice, or nothing if none is near."""
    nearest = get_close_matches(word, list(choices), n=1)
    return f"; did you mean {nearest[0]!r}?" if nearest else ""
