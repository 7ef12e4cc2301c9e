"""One breadth-first search a source, in C with OpenMP. It is compiled for this CPU, which is not timed."""

import ctypes
import subprocess
from functools import cache
from pathlib import Path

import numpy as np

from dyetrace.kernels.common import usable_cores


@cache
def _search_all(scratch):
    source, library = Path(__file__).with_suffix(".c"), scratch / "bfs.so"
    subprocess.run(["cc", "-O3", "-march=native", "-fopenmp", "-shared", "-fPIC", source, "-o", library], check=True)
    function = ctypes.CDLL(library).search_all
    function.argtypes = [ctypes.c_size_t] * 4 + [np.ctypeslib.ndpointer(np.uint32, flags="C")] * 7
    return function


class Bfs:
    def __init__(self, schedule, scratch):
        self.schedule, self.stamp, self.search_all = schedule, 0, _search_all(scratch)
        self.weights = np.bincount(schedule.lower, minlength=schedule.dag.rows).astype(np.uint32)
        self.seen, self.queue = np.zeros((2, usable_cores(), schedule.dag.rows), np.uint32)

    def __call__(self, sources):
        ready, counts = self.schedule, np.zeros(len(sources), np.uint32)
        starts = np.stack([ready.lower[sources], ready.upper[sources]], axis=1)
        arrays = ready.dag.ptr, ready.dag.heads, self.weights, starts, self.seen, self.queue, counts
        self.search_all(*self.seen.shape, len(sources), self.stamp, *arrays)
        self.stamp += len(sources)
        return counts
