from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from dyetrace.kernels.common import unlocked_cached_property


def test_two_objects_compute_a_property_at_the_same_time_and_only_once():
    meeting = Barrier(2, timeout=10)

    class Work:
        @unlocked_cached_property
        def place(self):
            return meeting.wait()

    works = [Work(), Work()]
    with ThreadPoolExecutor(2) as pool:
        places = list(pool.map(lambda work: work.place, works))
    assert sorted(places) == [0, 1] and [work.place for work in works] == places
