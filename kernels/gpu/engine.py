"""The wgpu engine.

A plan's gates are uploaded once. Its lanes are cut into slices, one for each workgroup; as many slices as fit a
binding make a bank, and as many banks as fit the memory run side by side in a round. Only answers are read back.
"""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from itertools import pairwise

import numpy as np

from dyetrace.kernels.common import U32, U64, USE_CPU, DeviceError, DeviceMemoryError, Graph, Rules
from dyetrace.kernels.plan import SLICE_LANES, Plan, Request, RowVisitor, Totals

from .bits import DeviceBits
from .count import Counter
from .gates import lower
from .pairs import PairLister
from .rows import gather_rows
from .runtime import WORD, Buffer, Device, Launch, device_errors

SLICE_WORDS = (32, 16, 8, 4)  # 128 bytes are one memory transaction; narrower slices are for want of lanes or room
HARDWARE_THREADS, SOFTWARE_THREADS = 512, 64  # in software, a barrier costs a context switch every few threads
THREAD_LIMITS = ("max-compute-invocations-per-workgroup", "max-compute-workgroup-size-x")
MOST_ITERATIONS = 16_384  # of one thread in one dispatch: lavapipe stops at 65,535, and watchdogs after 2 s

# wgpu does not say how much memory an adapter has. If it has less, the engine finds out and uses less.
DEFAULT_MEMORY = {"DiscreteGPU": 16 << 30}
OTHER_MEMORY = 1 << 30


class GpuEngine:
    name = "gpu"

    def __init__(self, gpu: Device, memory: int | None = None) -> None:
        self.gpu, self.device = gpu, gpu.adapter.name
        self.memory = memory or DEFAULT_MEMORY.get(gpu.adapter.type, OTHER_MEMORY)
        self._banks: list[Buffer] = []
        self._verified: set[int] = set()  # operators
        self._has_failed = False

    @contextmanager
    def using_device(self) -> Iterator[None]:
        """A lost device stays lost, and an engine may outlive a run. So the first use after a failure opens another."""
        try:
            with device_errors(self.gpu.adapter):
                if self._has_failed:
                    self.gpu, self._banks, self._has_failed = Device(self.gpu.adapter, self.gpu.limits), [], False
                yield
        except DeviceMemoryError:
            raise
        except DeviceError as error:
            self._has_failed = True
            raise DeviceError(f"{error}{USE_CPU}") from error

    def build(self, rules: Rules) -> Graph:
        from .build import build_csr

        with self.using_device():
            return build_csr(self.gpu, rules)

    def load(self, plan: Plan) -> "GpuSweep":
        with self.using_device():
            return GpuSweep(self, plan)

    def shares(self, lanes: int) -> list["GpuEngine"]:
        return [self]

    def take_warnings(self) -> list[str]:
        return []

    def verify_operator(self, code: int) -> None:
        if code not in self._verified:
            from .fold_self_test import self_test

            self_test(self.gpu, code)
            self._verified.add(code)

    def banks(self, slice_bytes: int, slices: int) -> list[Buffer]:
        """Room for all the slices, or for as many as fit. It is kept: allocating takes longer than a sweep."""
        while slice_bytes <= self.memory:
            wanted, per_bank = min(self.memory // slice_bytes, slices), self.gpu.max_binding // slice_bytes
            if sum(bank.size // slice_bytes for bank in self._banks) >= wanted:
                return [bank for bank in self._banks if bank.size >= slice_bytes]
            self._banks = []
            try:
                sizes = (min(per_bank, wanted - start) * slice_bytes for start in range(0, wanted, per_bank))
                self._banks = [self.gpu.zeros(size) for size in sizes]
            except DeviceMemoryError:
                self.memory = wanted * slice_bytes // 2
        raise DeviceMemoryError(f"{self.device} has no room for a slice of {slice_bytes:,} bytes")


class GpuSweep:
    def __init__(self, engine: GpuEngine, plan: Plan) -> None:
        gates, device = lower(plan), engine.gpu
        self.engine, self.device, self.lanes = engine, device, plan.lanes
        self.gate_of, self.rows = gates.gate_of, len(gates.inputs)
        self.words = _slice_words(plan.lanes, self.rows, min(device.max_binding, engine.memory))
        threads = SOFTWARE_THREADS if device.adapter.is_software else HARDWARE_THREADS
        threads = min(threads, *(device.limits[limit] for limit in THREAD_LIMITS))
        self.step = device.kernel("step", THREADS=threads, VECTORS=self.words // 4)
        span_ptr, self.dispatch_ptr = _bounded_spans(gates.level_ptr, threads * 4 // self.words)
        self.span_ptr, self.gates = device.upload(span_ptr), device.upload(gates.inputs)
        self.weights = plan.weights

    @cached_property
    def counter(self) -> Counter:
        return Counter(self.device, self.gate_of, self.weights)

    def visit_rows(self, rows: U32, visit: RowVisitor) -> None:
        if 32 * self.words < min(self.lanes, SLICE_LANES):
            raise DeviceMemoryError(f"{self.engine.device} has no room for a slice of {self.rows:,} rows")
        is_chosen = np.zeros(self.rows, bool)
        is_chosen[self.gate_of[rows]], is_chosen[0] = True, False
        chosen, place = np.flatnonzero(is_chosen).astype(np.uint32), (np.cumsum(is_chosen) - 1)[self.gate_of[rows]]

        def visit_slice(first: int, matrix: U64, row_of_chosen: U32) -> None:
            visit(first, matrix, np.append(row_of_chosen, np.uint32(0))[place])  # gate 0 has the place -1

        visits: list[Future[None]] = []
        with self.engine.using_device(), ThreadPoolExecutor() as pool:
            uploaded = self.device.upload(chosen)
            for banks in self._rounds():
                firsts = (SLICE_LANES * len(visits) + np.cumsum([0, *(bits.lanes for bits in banks[:-1])])).tolist()
                for bits, fault in zip(banks, self._run_step(banks, firsts), strict=True):
                    if self.device.read(fault, np.uint32, 1)[0]:
                        raise DeviceError(f"{self.engine.device} ended a loop of the step kernel early")
                    for gathered in gather_rows(self.device, bits, uploaded, len(chosen)):
                        visits.append(pool.submit(visit_slice, SLICE_LANES * len(visits), *gathered))
        for each in visits:
            each.result()

    def run(self, request: Request) -> Totals:
        with self.engine.using_device():
            for fold in request.folds:
                self.engine.verify_operator(fold.code)
            return self._run(request)

    def _run(self, request: Request) -> Totals:
        device, sink_rows = self.device, self.gate_of[request.sink_rows]
        hits = device.zeros(self.rows * WORD) if request.hits else None
        lister = PairLister(device, sink_rows, request.emit_pairs) if request.emit_pairs else None
        counts, folded = np.empty(0, np.uint32), []
        for banks in self._rounds():
            firsts = (len(counts) + np.cumsum([0, *(bits.lanes for bits in banks[:-1])])).tolist()
            faults = self._run_step(banks, firsts)
            if hits is not None:
                device.run([self._hits(bits, hits) for bits in banks])
            counts = np.concatenate((counts, self.counter.count(banks, faults)))
            for bits, first in zip(banks, firsts, strict=True):
                folded.append(_fold(device, bits, sink_rows, request))
                if lister:
                    lister.list_bank(bits, counts[first : first + bits.lanes])
        row_hits = None if hits is None else device.read(hits, np.uint32, self.rows)[self.gate_of]
        folds = tuple(np.concatenate(parts)[: self.lanes] for parts in zip(*folded, strict=True))
        return Totals(counts[: self.lanes], row_hits, folds)

    def _rounds(self) -> list[list[DeviceBits]]:
        slice_bytes, left = self.rows * self.words * WORD, max(-(-self.lanes // (32 * self.words)), 1)
        buffers = self.engine.banks(slice_bytes, left)
        banks: list[DeviceBits] = []
        while left:
            buffer = buffers[len(banks) % len(buffers)]
            banks.append(DeviceBits(buffer, min(buffer.size // slice_bytes, left), self.rows, self.words))
            left -= banks[-1].slices
        return [banks[start : start + len(buffers)] for start in range(0, len(banks), len(buffers))]

    def _run_step(self, banks: list[DeviceBits], first_lanes: list[int]) -> list[Buffer]:
        """Returns each bank's fault flag. One for all would be a buffer that they share, and make them take turns."""
        faults = [self.device.zeros(WORD) for _ in banks]
        for spans in pairwise(self.dispatch_ptr):
            launches = []
            for bits, first_lane, fault in zip(banks, first_lanes, faults, strict=True):
                params = self.device.words(bits.slices, bits.rows, first_lane, *spans)
                launches.append(
                    self.step.over_groups(bits.slices, [params, self.span_ptr, self.gates, bits.buffer, fault])
                )
            self.device.run(launches)
        return faults

    def _hits(self, bits: DeviceBits, hits: Buffer) -> Launch:
        kernel, params = self.device.kernel("hits", VECTORS=bits.words // 4), self.device.words(bits.slices, bits.rows)
        return kernel.over_items(bits.slices * bits.rows, [params, bits.buffer, hits])


def _slice_words(lanes: int, rows: int, room: int) -> int:
    """The widest slice that fits, and that the lanes fill more than half."""
    fitting = [words for words in SLICE_WORDS if rows * words * WORD <= room]
    if not fitting:
        needed = rows * SLICE_WORDS[-1] * WORD
        raise DeviceMemoryError(f"the narrowest slice needs {needed:,} bytes, and the limit is {room:,}")
    return next((words for words in fitting if words * 16 < lanes), fitting[-1])


def _bounded_spans(level_ptr: U32, rows_at_once: int) -> tuple[U32, list[int]]:
    """Levels, cut where they are very wide; and the spans at which each dispatch starts."""
    half = MOST_ITERATIONS // 2
    span_ptr = np.union1d(level_ptr, np.arange(1, level_ptr[-1], half * rows_at_once)).astype(np.uint32)
    iterations = np.diff(span_ptr).astype(np.int64) // rows_at_once + 3  # with the tail, and each loop's last test
    dispatch = np.cumsum(iterations) // half
    return span_ptr, [0, *(np.flatnonzero(np.diff(dispatch)) + 1).tolist(), len(iterations)]


def _fold(device: Device, bits: DeviceBits, sink_rows: U32, request: Request) -> list[np.ndarray]:
    if not request.folds:
        return []
    from .fold import fold

    return [fold(device, bits, sink_rows, each) for each in request.folds]
