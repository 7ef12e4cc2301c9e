"""Lets the command run under `ulimit -v`, which counts the addresses that libraries reserve and never use."""

import os
import resource
import sys

M_ARENA_MAX = -8  # of glibc's mallopt


def reserve_little() -> None:
    """Arrow's allocator reserves 1 GiB, and glibc's 64 MiB a thread. That is for speed, so it stays without a limit."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nothing calls it, yet it starts a thread and a buffer a core
    if sys.platform == "linux" and resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        import ctypes

        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
        os.environ.setdefault("MALLOC_ARENA_MAX", "2")  # for workers
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 2)
