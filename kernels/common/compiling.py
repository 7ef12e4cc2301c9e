"""Tells of Numba's compiling, which happens only where its cache on disk lacks a function."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

_listeners: list[Callable[[], None]] = []


@contextmanager
def on_compiling(listener: Callable[[], None]) -> Iterator[None]:
    """Within the block, the listener is called before each function that any thread compiles. Imports no Numba."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


@cache
def listen_to_numba() -> None:
    from numba.core import event

    class Listener(event.Listener):
        def on_start(self, _: event.Event) -> None:
            for listener in list(_listeners):
                listener()

        def on_end(self, _: event.Event) -> None:
            pass

    event.register("numba:compile", Listener())
