"""The CPU engine. Each thread takes a slice of the lanes at a time, and runs the whole plan over it."""

import platform
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from queue import SimpleQueue
from threading import Lock
from typing import TypeVar

import numpy as np

from dyetrace.kernels.common import (
    U32,
    U64,
    DeviceMemoryError,
    Fold,
    Graph,
    Rules,
    codes,
    memory_left,
    own_threads,
    progress,
    require_memory,
    usable_cores,
)
from dyetrace.kernels.plan import PAIRS_PER_PIECE, SLICE_LANES, Plan, Request, RowVisitor, Totals, pair_pieces

from .fold import fold
from .reductions import count, highest, hits, pairs, slot_sums
from .step import step

MOST_WORDS = 64  # in a row of one slice: wider rows fall out of the cache, and share fewer slots
VECTOR_WORDS = 8
SLOT_BYTES = 8  # a row, for each thread
DEFAULT_BYTES_PER_THREAD = 1 << 30

T = TypeVar("T")


class CpuEngine:
    name = "cpu"

    def __init__(self, threads: int | None = None, memory: int | None = None) -> None:
        self.threads = threads or usable_cores()
        self.memory = memory or DEFAULT_BYTES_PER_THREAD * self.threads
        self._all_threads = Lock()
        self.device = f"{platform.machine()} CPU, {self.threads} thread{'s' * (self.threads > 1)}"

    def build(self, rules: Rules) -> Graph:
        from .build import build_csr

        return build_csr(rules, self.threads)

    def load(self, plan: Plan) -> "CpuSweep":
        require_memory(2 * SLOT_BYTES * plan.rows, f"solving a plan of {plan.rows:,} rows")
        threads = own_threads(self.threads)
        room = max(8 * plan.rows, memory_left() - SLOT_BYTES * plan.rows * threads)
        return CpuSweep(plan, threads, min(self.memory, room), self._all_threads if threads == self.threads else Lock())

    def shares(self, lanes: int) -> list["CpuEngine"]:
        """Planning is sequential, and is most of a batch that gives no thread more than one vector of lanes."""
        threads = own_threads(self.threads)
        shares = min(threads, lanes // 64)
        if shares < 2 or lanes > threads * VECTOR_WORDS * 64:
            return [self]
        return [CpuEngine(1, max(self.memory // shares, 1))] * shares

    def take_warnings(self) -> list[str]:
        return []


class CpuSweep:
    def __init__(self, plan: Plan, threads: int, memory: int, all_threads: Lock) -> None:
        self.plan, self._all_threads = plan, all_threads
        self.affordable = affordable = memory // (8 * plan.rows)  # words of a row, over all threads
        if not affordable:
            raise DeviceMemoryError(f"64 sources need {8 * plan.rows:,} bytes, and the limit is {memory:,}")
        self.threads = min(threads, affordable)
        even_share = -(-max(plan.lanes, 1) // (64 * self.threads))
        words = min(-(-even_share // VECTOR_WORDS) * VECTOR_WORDS, MOST_WORDS, affordable // self.threads)
        self.words = words // VECTOR_WORDS * VECTOR_WORDS or words

    def run(self, request: Request) -> Totals:
        plan = self.plan
        counts, advance = np.zeros(plan.lanes, np.uint32), progress(plan.lanes)
        row_hits, hits_lock = np.zeros(plan.rows, np.uint32) if request.hits else None, Lock()

        def reduce(first: int, bits: U64, slot: U32, slot_weights: U32) -> list[np.ndarray]:
            slice_counts = counts[first : first + 64 * self.words]
            slice_counts[:] = count(bits, slot_weights.astype(np.uint64))[: len(slice_counts)]
            if row_hits is not None:
                hits(bits, slot_weights)
                with hits_lock:
                    np.add(row_hits, slot_weights[slot], out=row_hits)
            sink_slots = slot[request.sink_rows] if request.folds or request.emit_pairs else slot[:0]
            if request.emit_pairs:
                _emit_pairs(bits, sink_slots, slice_counts, request.emit_pairs)
            folded = [fold(bits, sink_slots, each) for each in request.folds]
            folded += [_fold_rows(bits, slot, each) for each in request.row_folds]
            advance(len(slice_counts))
            return [each[: len(slice_counts)] for each in folded]

        folded = self._each_slice(self.words, 1 if request.emit_pairs else self.threads, reduce)  # pairs leave in order
        results = tuple(np.concatenate(parts) for parts in zip(*folded, strict=True))
        return Totals(counts, row_hits, results[: len(request.folds)], results[len(request.folds) :])

    def visit_rows(self, rows: U32, visit: RowVisitor) -> None:
        words = -(-min(self.plan.lanes, SLICE_LANES) // 64)
        if words > self.affordable:
            raise DeviceMemoryError(f"a slice needs {8 * self.plan.rows * words:,} bytes, which is past the limit")
        threads = min(self.threads, self.affordable // words)
        self._each_slice(words, threads, lambda first, bits, slot, _: visit(first, bits, slot[rows]))

    def _each_slice(self, words: int, threads: int, use: Callable[[int, U64, U32, U32], T]) -> list[T]:
        """Run the step kernel on each slice, and hand `use` its first lane, its bits, its slots and their weights."""
        plan = self.plan
        starts = range(0, max(plan.lanes, 1), 64 * words)
        threads = min(threads, len(starts))
        scratch: SimpleQueue[tuple[U64, U32, U32]] = SimpleQueue()
        for _ in range(threads):
            slots = np.empty((2, plan.rows), np.uint32)
            scratch.put((np.empty((plan.rows, words), np.uint64), slots[0], slots[1]))

        def run_slice(first: int) -> T:
            bits, slot, slot_weights = held = scratch.get()
            try:
                used = step(plan, first, bits, slot, slot_weights)
                return use(first, bits[:used], slot, slot_weights[:used])
            finally:
                scratch.put(held)

        if threads == 1:
            return list(map(run_slice, starts))
        with self._all_threads if threads == self.threads else nullcontext(), ThreadPoolExecutor(threads) as pool:
            return list(pool.map(run_slice, starts))


def _fold_rows(bits: U64, slot: U32, fold: Fold) -> U64:
    if fold.code == codes.MAX_U32:
        return np.column_stack([highest(bits, slot, ranks) for ranks in fold.values])
    return np.column_stack([count(bits, slot_sums(slot, column, len(bits))) for column in fold.values])


def _emit_pairs(bits: U64, sink_slots: U32, counts: U32, emit: Callable[[U32], None]) -> None:
    sinks = np.flatnonzero(sink_slots).astype(np.uint32)
    sink_slots = sink_slots[sinks]
    for first, last in pair_pieces(counts, len(counts), PAIRS_PER_PIECE):
        ends = np.cumsum(counts[first:last], dtype=np.int64)
        reached = np.empty(ends[-1], np.uint32)
        pairs(bits, sinks, sink_slots, first, ends - counts[first:last], reached)
        emit(reached)
