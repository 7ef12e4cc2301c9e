"""What the store and the batches cost beyond the solver. Everything that is read back is compared with what went in.

python benchmarks/storage.py
"""

import resource
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from dyetrace.kernels.common.csr import Graph
from dyetrace.pipeline.solve.batches import solve_in_batches
from dyetrace.pipeline.solve.executors import open_executor
from dyetrace.pipeline.solve.problem import Problem, Targets
from dyetrace.pipeline.store import Store
from dyetrace.pipeline.store.hashing import digest
from dyetrace.stages.model.question import Cut, Seeds
from dyetrace.stages.solver import schedule, shrink

CHAIN = 200


@contextmanager
def measured(title: str) -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{title:<58}{wall:6.2f} s {cpu:6.2f} s of CPU   peak so far {peak:,.0f} MiB")


def chains(store: Store, nodes: int, pairs: bool) -> Problem:
    """Each node leads to the next, in separate chains."""
    has_edge = np.arange(nodes) % CHAIN != CHAIN - 1
    heads = np.flatnonzero(has_edge).astype(np.uint32) + 1
    row_ptr = np.concatenate(([0], np.cumsum(has_edge))).astype(np.uint32)
    zeros = np.zeros_like(heads)
    made = schedule(shrink(Graph(row_ptr, heads, zeros.astype(np.uint8), zeros, zeros), Cut()), None, "any")
    store.put("schedule", digest(nodes), made)
    return Problem(digest(nodes), Targets(None), pairs=pairs, schedule=made)


def pairs(store: Store, nodes: int = 200_000) -> None:
    """Two batches whose sources alternate, which is the worst case for the merge."""
    problem, everything = chains(store, nodes, pairs=True), np.arange(nodes, dtype=np.uint32)
    with open_executor("cpu", None, None, store) as executor:
        solve_in_batches(store, executor, problem, Seeds.single(everything[:1]))
        with measured("solve and store 20 million pairs"):
            solve_in_batches(store, executor, problem, Seeds.single(everything[::2]))
            solved = solve_in_batches(store, executor, problem, Seeds.single(everything))
    assert solved.pairs
    with measured("stream them back, merged"):
        total = sum(int(piece.sum()) for piece in solved.pairs())
    assert total == int((everything * (everything % CHAIN + 1)).sum())


def large_artifact(store: Store) -> None:
    arrays = [np.arange(start, start + (1 << 26), dtype=np.uint32) for start in range(4)]
    key = digest(arrays)
    store.put("large", digest(0), arrays[0][:1])  # imports zarr
    store.flush()
    with measured("write 1 GiB"):
        store.put("large", key, arrays)
        store.flush()
    del arrays
    with measured("read and check it"):
        arrays = store.get("large", key, list)
    assert digest(arrays) == key


if __name__ == "__main__":
    with TemporaryDirectory() as folder, Store(Path(folder)) as opened:
        pairs(opened)
        large_artifact(opened)
