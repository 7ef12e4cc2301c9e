"""Failures that the runner itself finds."""

import os
from collections.abc import Iterator
from contextlib import contextmanager


class WrongAnswer(Exception):
    """`--check` found that an engine and the reference solver disagree."""


@contextmanager
def writing_to(place: str | os.PathLike[str]) -> Iterator[None]:
    """A write that fails, as on a full disk, does not say where. This gives its error the place."""
    try:
        yield
    except OSError as error:
        if error.errno and not error.filename:
            error.filename, error.strerror = os.fspath(place), os.strerror(error.errno)
        raise
