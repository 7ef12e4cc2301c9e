"""The memory limit, and the refusal of what would pass it."""

import gc

import numpy as np
import pytest

from dyetrace.kernels.common import MemoryRefusal, limit_from_now, memory_left, require_memory, within_limit


def test_what_is_held_counts_against_the_limit():
    gc.collect()
    with within_limit(limit_from_now(200_000_000)):
        require_memory(150_000_000, "sorting")
        held = np.ones(140_000_000, np.uint8)
        assert memory_left() < 150_000_000
        with pytest.raises(MemoryRefusal, match=r"sorting needs about 150 MB beside the \d+ MB in use, and --memory"):
            require_memory(150_000_000, "sorting")
        del held
        require_memory(150_000_000, "sorting")


def test_without_a_limit_the_machine_is_one():
    with pytest.raises(MemoryRefusal, match=r"the (machine|cgroup) has"):
        require_memory(1 << 60, "sorting")
