"""The limits that Linux control groups set on this process, as a container's are. Both v2 and v1 are read."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def memory_limits(root: Path = Path("/")) -> Iterator[int]:
    """In bytes."""
    for folder, is_v1 in _groups(root, "memory"):
        with suppress(OSError, ValueError):  # a container does not see every group, and "max" is no limit
            yield int((folder / ("memory.limit_in_bytes" if is_v1 else "memory.max")).read_text())


def core_limits(root: Path = Path("/")) -> Iterator[int]:
    """A quota of CPU time, as a number of cores that is rounded up."""
    for folder, is_v1 in _groups(root, "cpu"):
        files = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if is_v1 else ["cpu.max"]
        with suppress(OSError, ValueError):
            quota, period = (int(word) for name in files for word in (folder / name).read_text().split())
            if quota > 0:  # v1 writes -1 for none
                yield math.ceil(quota / period)


def _groups(root: Path, controller: str) -> Iterator[tuple[Path, bool]]:
    """The folders of this process's group and of those above it, each with whether it is of v1."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                for each in (Path(group), *Path(group).parents):
                    yield Path(f"{root}/sys/fs/cgroup/{controller * bool(controllers)}/{each}"), bool(controllers)
