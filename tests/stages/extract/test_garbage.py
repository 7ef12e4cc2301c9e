import gc
import weakref

import pytest

from dyetrace.stages.extract import garbage


class Ring:
    def __init__(self):
        self.next = self


@pytest.mark.parametrize(("room", "is_left"), [(1 << 60, True), (0, False)])
def test_cycles_are_left_only_with_room_and_only_until_the_next_analysis(monkeypatch, room, is_left):
    monkeypatch.setattr(garbage, "_MANY", 10)
    monkeypatch.setattr(garbage, "memory_left", lambda: room)
    with garbage.without_cycle_collection():
        rings = [weakref.ref(Ring()) for _ in range(1000)]
    gc.collect(0)
    assert gc.isenabled()
    assert (rings[0]() is not None) == is_left
    with garbage.without_cycle_collection():
        assert rings[0]() is None
