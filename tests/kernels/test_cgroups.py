"""The limits of a container."""

import pytest

from dyetrace.kernels.common import cgroups, parallel, usable_cores

V1_QUOTA = {"cpu/a/cpu.cfs_quota_us": "-1\n", "cpu/a/cpu.cfs_period_us": "100000\n"}
V1_QUOTA |= {"cpu/cpu.cfs_quota_us": "150000\n", "cpu/cpu.cfs_period_us": "100000\n"}
V2_QUOTA = {"jobs/7/cpu.max": "max 100000\n", "jobs/cpu.max": "150000 100000\n"}


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/jobs/7\n", {"jobs/7/memory.max": "max", "jobs/memory.max": "5000\n", **V2_QUOTA}),
        ("5:cpu,cpuacct:/a\n4:memory:/docker/unseen\n", {"memory/memory.limit_in_bytes": "5000\n", **V1_QUOTA}),
    ],
)
def test_a_cgroup_or_one_above_it_sets_the_limits(tmp_path, membership, files):
    for name, text in {"proc/self/cgroup": membership, **{f"sys/fs/cgroup/{k}": v for k, v in files.items()}}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert (list(cgroups.memory_limits(tmp_path)), list(cgroups.core_limits(tmp_path))) == ([5000], [2])


@pytest.mark.parametrize(("quota", "cores"), [(None, 64), (3, 3), (100, 64)])
def test_a_quota_bounds_the_threads_and_compilers(monkeypatch, quota, cores):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(parallel, "_quota", lambda: quota)
    assert usable_cores() == cores
