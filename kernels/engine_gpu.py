"""The wgpu engine.

A plan's gates are uploaded once. Its lanes are cut into slices, one for each workgroup; as many slices as fit a
binding make a bank, and as many banks as fit the memory run side by side in a round. Only answers are read back.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .arrays import U32
from .bits import DeviceBits
from .csr import Graph, Rules
from .device import WORD, Buffer, Device, Launch
from .errors import DeviceError, DeviceMemoryError
from .gates import lower
from .pairs_gpu import PairLister
from .plan import Plan, Request, Totals

SLICE_WORDS = (32, 16, 8, 4)  # 128 bytes are one memory transaction; narrower slices are for want of lanes or room
HARDWARE_THREADS, SOFTWARE_THREADS = 1024, 64  # in software, a barrier costs a context switch every few threads
MOST_ITERATIONS = 16_384  # of one thread in one dispatch: lavapipe stops at 65,535, and watchdogs after 2 s
CHUNK_ROWS = 252

# wgpu does not say how much memory an adapter has. If it has less, the engine finds out and uses less.
DEFAULT_MEMORY = {"DiscreteGPU": 16 << 30}
OTHER_MEMORY = 1 << 30


class GpuEngine:
    name = "gpu"

    def __init__(self, gpu: Device, memory: int | None = None) -> None:
        self.gpu, self.device = gpu, gpu.adapter.name
        self.memory = memory or DEFAULT_MEMORY.get(gpu.adapter.type, OTHER_MEMORY)

    def build(self, rules: Rules) -> Graph:
        from .build_gpu import build_csr

        return build_csr(self.gpu, rules)

    def load(self, plan: Plan) -> "GpuSweep":
        try:
            return GpuSweep(self.gpu, plan, self.memory)
        except CardIsFull as error:
            self.memory = error.asked // 2
        return self.load(plan)


class CardIsFull(DeviceMemoryError):
    def __init__(self, asked: int) -> None:
        self.asked = asked


@dataclass(frozen=True)
class Bank:
    bits: DeviceBits
    first_slice: int
    fault: Buffer

    @property
    def first_lane(self) -> int:
        return self.first_slice * self.bits.words * 32


class GpuSweep:
    def __init__(self, device: Device, plan: Plan, memory: int) -> None:
        gates = lower(plan)
        self.device, self.lanes, self.gate_of, self.rows = device, plan.lanes, gates.gate_of, len(gates.inputs)
        room = min(device.max_binding, memory)
        self.words = _slice_words(plan.lanes, self.rows, room)
        self.slices = max(-(-plan.lanes // (32 * self.words)), 1)
        threads = SOFTWARE_THREADS if device.adapter.is_software else HARDWARE_THREADS
        threads = min(
            threads, *(device.limits[f"max-compute-{x}"] for x in ("invocations-per-workgroup", "workgroup-size-x"))
        )
        self.step = device.kernel("step", THREADS=threads, VECTORS=self.words // 4)
        span_ptr, self.dispatch_ptr = _bounded_spans(gates.level_ptr, threads * 4 // self.words)
        self.span_ptr, self.gates = device.upload(span_ptr), device.upload(gates.inputs)
        self.chunks = _upload_chunks(device, gates.gate_of, plan.weights)
        self.rounds = self._allocate(memory, room)

    def _allocate(self, memory: int, room: int) -> list[list[Bank]]:
        slice_bytes = self.rows * self.words * WORD
        per_bank, per_round = room // slice_bytes, min(memory // slice_bytes, self.slices)
        sizes = [min(per_bank, per_round - start) for start in range(0, per_round, per_bank)]
        try:
            buffers = [self.device.zeros(size * slice_bytes) for size in sizes]
        except DeviceMemoryError:
            raise CardIsFull(per_round * slice_bytes) from None
        rounds = []
        for start in range(0, self.slices, per_round):
            firsts = range(start, min(start + per_round, self.slices), per_bank)
            rounds.append(
                [
                    Bank(
                        DeviceBits(buffer, min(size, self.slices - first), self.rows, self.words),
                        first,
                        self.device.zeros(WORD),
                    )
                    for first, size, buffer in zip(firsts, sizes, buffers, strict=False)
                ]
            )
        return rounds

    def run(self, request: Request) -> Totals:
        device, sink_rows = self.device, self.gate_of[request.sink_rows]
        hits = device.zeros(self.rows * WORD) if request.hits else None
        lister = PairLister(device, sink_rows, request.emit_pairs) if request.emit_pairs else None
        counts = np.zeros(self.slices * self.words * 32, np.uint32)
        folded: list[list[np.ndarray]] = []
        for banks in self.rounds:
            for first_span, last_span in pairwise(self.dispatch_ptr):
                device.run([self._step(bank, first_span, last_span) for bank in banks])
            if hits is not None:
                device.run([self._hits(bank.bits, hits) for bank in banks])
            self._count(banks, counts[banks[0].first_lane :])
            for bank in banks:
                folded.append(_fold(device, bank.bits, sink_rows, request))
                if lister:
                    lister.list_bank(bank.bits, counts[bank.first_lane :][: bank.bits.lanes])
        row_hits = None if hits is None else device.read(hits, np.uint32, self.rows)[self.gate_of]
        folds = tuple(np.concatenate(parts)[: self.lanes] for parts in zip(*folded, strict=True))
        return Totals(counts[: self.lanes], row_hits, folds)

    def _step(self, bank: Bank, first_span: int, last_span: int) -> Launch:
        params = self.device.words(bank.bits.slices, self.rows, bank.first_lane, first_span, last_span)
        return self.step.over_groups(
            bank.bits.slices, [params, self.span_ptr, self.gates, bank.bits.buffer, bank.fault]
        )

    def _hits(self, bits: DeviceBits, hits: Buffer) -> Launch:
        kernel = self.device.kernel("hits", VECTORS=bits.words // 4)
        return kernel.over_items(
            bits.slices * bits.rows, [self.device.words(bits.slices, bits.rows), bits.buffer, hits]
        )

    def _count(self, banks: list[Bank], counts: U32) -> None:
        device, lanes = self.device, sum(bank.bits.lanes for bank in banks)
        kernel = device.kernel("count", WORDS=self.words, CHUNK_ROWS=CHUNK_ROWS)
        counted = device.zeros((1 + lanes) * WORD)
        launches = []
        for bank in banks:
            for listed, chunks in self.chunks:
                params = device.words(bank.bits.slices, self.rows, bank.first_slice - banks[0].first_slice, chunks)
                buffers = [params, listed, bank.bits.buffer, bank.fault, counted]
                launches.append(kernel.over_items(chunks * bank.bits.slices * self.words, buffers))
        device.run(launches)
        words = device.read(counted, np.uint32, 1 + lanes)
        if words[0]:
            raise DeviceError(f"{device.adapter.name} ended a loop of the step kernel early; use --engine cpu")
        counts[:lanes] = words[1:].reshape(-1, 32, self.words).transpose(0, 2, 1).ravel()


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
    return span_ptr, [*np.flatnonzero(np.diff(dispatch, prepend=-1)).tolist(), len(iterations)]


def _upload_chunks(device: Device, gate_of: U32, weights: U32) -> list[tuple[Buffer, int]]:
    """The lists that count.wgsl reads, in parts that fit a binding, each with its number of chunks."""
    tables = [np.zeros((1, 1 + CHUNK_ROWS), np.uint32)]  # so that the step's fault flag is always read
    for bit in range(int(weights.max()).bit_length()):
        rows = gate_of[weights & np.uint32(1 << bit) != 0]
        rows = np.pad(rows, (0, -len(rows) % CHUNK_ROWS)).reshape(-1, CHUNK_ROWS)
        tables.append(np.pad(rows, ((0, 0), (1, 0)), constant_values=bit))
    table, most = np.concatenate(tables), device.max_binding // ((1 + CHUNK_ROWS) * WORD)
    parts = [table[start : start + most] for start in range(0, len(table), most)]
    return [(device.upload(part), len(part)) for part in parts]


def _fold(device: Device, bits: DeviceBits, sink_rows: U32, request: Request) -> list[np.ndarray]:
    if not request.folds:
        return []
    from .fold_gpu import fold

    return [fold(device, bits, sink_rows, each) for each in request.folds]
