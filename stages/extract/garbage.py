"""Keeps Python's cycle collector away from an analysis, which makes millions of small objects and keeps them."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from dyetrace.kernels.common import memory_left

_MANY = 200_000  # objects
_ROOM = 2_000  # bytes that must be free for each object that is left lying, which is some ten times its size

_left_lying = False


@contextmanager
def without_cycle_collection() -> Iterator[None]:
    """Collecting afterwards takes a tenth as long as the analysis, and a command ends soon anyway. So where memory
    allows, the objects are left to the next full collection, which the next analysis brings about at the latest."""
    global _left_lying
    if not gc.isenabled():
        yield
        return
    if _left_lying:
        gc.collect()
    gc.disable()
    try:
        yield
    finally:
        made = gc.get_count()[0]
        _left_lying = made > _MANY and made * _ROOM < memory_left() and not gc.get_freeze_count()
        if _left_lying:
            gc.freeze()
            gc.unfreeze()  # into the oldest generation, without a look at them
        gc.enable()
