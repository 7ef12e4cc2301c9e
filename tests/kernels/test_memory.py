"""The memory limit, and the refusal of what would pass it."""

import gc

import numpy as np
import pytest

from dyetrace.kernels.common import MemoryRefusal, limit_from_now, memory_left, require_memory, within_limit
from dyetrace.kernels.common.memory import _cgroup_limits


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


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/jobs/7\n", {"jobs/7/memory.max": "max", "jobs/memory.max": "5000\n"}),
        ("5:cpu,cpuacct:/a\n4:memory:/docker/unseen\n", {"memory/memory.limit_in_bytes": "5000\n"}),
    ],
)
def test_a_cgroup_or_one_above_it_sets_the_limit(tmp_path, membership, files):
    for name, text in {"proc/self/cgroup": membership, **{f"sys/fs/cgroup/{k}": v for k, v in files.items()}}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(_cgroup_limits(tmp_path)) == [5000]
