"""The error for input that the user must correct."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from dyetrace.kernels.common import MemoryRefusal


class InputError(Exception):
    """Bad input or usage. The message is shown as it is, so it names the file, the line and the cause."""


@contextmanager
def advising_reached(applies: bool = True) -> Iterator[None]:
    """Surrounds the checks of a graph's size, and adds the way out that rule tables have to their refusal."""
    try:
        yield
    except (InputError, MemoryRefusal) as error:
        if applies:
            error.args = (f'{error}; if few of the nodes are reached, set explode = "reached" under [graph]',)
        raise


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """The end of a message that suggests the nearest choice, or nothing if none is near."""
    nearest = get_close_matches(word, list(choices), n=1)
    return f"; did you mean {nearest[0]!r}?" if nearest else ""
