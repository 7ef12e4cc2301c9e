"""The wgpu engine: runs the step kernel over a plan, then the reductions. Only answers are read back.

Several threads may use it. Each lowers and uploads its own plan while the kernels of another are running.
"""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np

from dyetrace.kernels.common import U32, U64, USE_CPU, DeviceError, DeviceMemoryError, Graph, Rules, gather, progress
from dyetrace.kernels.plan import SLICE_LANES, Outlook, Plan, Request, RowVisitor, Totals

from .banks import Banks
from .count import count, count_kernels
from .gates import lower
from .hits import add_hits
from .pairs import PairLister
from .rows import gather_rows
from .runtime import WORD, Buffer, Device, device_errors
from .step import Stepper, step_kernel

if TYPE_CHECKING:
    from .fold import Folder

# wgpu does not say how much memory an adapter has. If it has less, the engine finds out and uses less.
DEFAULT_MEMORY = {"DiscreteGPU": 16 << 30}
OTHER_MEMORY = 1 << 30


class GpuEngine:
    name = "gpu"

    def __init__(self, gpu: Device, memory: int | None = None) -> None:
        self.gpu, self.device = gpu, gpu.adapter.name
        self.banks = Banks(gpu, memory or DEFAULT_MEMORY.get(gpu.adapter.type, OTHER_MEMORY))
        self.sweeping = Lock()  # held while the banks are in use
        self._verified: set[int] = set()  # operators
        self._verifying = Lock()
        self._has_failed = False
        with self.using_device():  # every sweep needs these, and an engine is often opened in the background
            step_kernel(gpu)
            count_kernels(gpu)

    @contextmanager
    def using_device(self) -> Iterator[None]:
        """A lost device stays lost, and an engine may outlive a run. So the first use after a failure opens another."""
        try:
            with device_errors(self.gpu.adapter):
                if self._has_failed:
                    self._has_failed, self.gpu = False, Device(self.gpu.adapter, self.gpu.limits)
                    self.banks = Banks(self.gpu, self.banks.memory)
                yield
        except DeviceMemoryError:
            raise
        except DeviceError as error:
            self._has_failed = True
            raise DeviceError(f"{error}{USE_CPU}") from error

    def build(self, rules: Rules) -> Graph:
        from .build import build_csr

        with self.sweeping, self.using_device():
            return build_csr(self.gpu, rules)

    def load(self, plan: Plan) -> "GpuSweep":
        with self.using_device():
            return GpuSweep(self, plan)

    def shares(self, lanes: int) -> list["GpuEngine"]:
        return [self]

    def take_warnings(self) -> list[str]:
        return []

    def expect(self, outlook: Outlook) -> None:
        with device_errors(self.gpu.adapter):
            for code in outlook.operators:
                self.verify_operator(code)

    def verify_operator(self, code: int) -> None:
        """That also compiles its kernels."""
        from .fold_self_test import self_test

        with self._verifying:
            if code not in self._verified:
                self_test(self.gpu, code)
                self._verified.add(code)


class GpuSweep:
    def __init__(self, engine: GpuEngine, plan: Plan) -> None:
        gates, self.banks = lower(plan), engine.banks
        self.engine, self.device, self.lanes, self.gate_of = engine, self.banks.device, plan.lanes, gates.gate_of
        self.stepper = Stepper(self.device, gates, plan.lanes)
        self.weights = self._by_gate(plan.weights)

    def run(self, request: Request) -> Totals:
        with self.engine.using_device():
            folders = self._folders(request)
            by_gate = [[self._by_gate(column) for column in fold.values] for fold in request.row_folds]
        with self.engine.sweeping, self.engine.using_device():
            return self._run(request, folders, by_gate)

    def _by_gate(self, by_row: np.ndarray) -> Buffer:
        weights = np.zeros(self.stepper.gates, by_row.dtype)
        weights[self.gate_of] = by_row
        return self.device.upload(weights)

    def _folders(self, request: Request) -> list["Folder"]:
        if not request.folds:
            return []
        from .fold import Folder

        for fold in request.folds:
            self.engine.verify_operator(fold.code)
        sink_gates = gather(self.gate_of, request.sink_rows)
        return [Folder(self.device, sink_gates, fold) for fold in request.folds]

    def _run(self, request: Request, folders: list["Folder"], by_gate: list[list[Buffer]]) -> Totals:
        device, gates = self.device, self.stepper.gates
        hits = device.zeros(gates * WORD) if request.hits else None
        lister = PairLister(device, self.gate_of[request.sink_rows], request.emit_pairs) if request.emit_pairs else None
        counts, folded, row_folded, advance = [], [], [], progress(self.lanes)
        for wave in self.stepper.waves(self.banks):
            ends = np.cumsum([bits.lanes for bits in wave])
            row_folded.append(
                [
                    np.column_stack([count(device, wave, column, fold.code) for column in columns]).astype(np.uint64)
                    for fold, columns in zip(request.row_folds, by_gate, strict=True)
                ]
            )
            for bits, counted in zip(wave, np.split(count(device, wave, self.weights), ends[:-1]), strict=True):
                counts.append(counted)
                folded.append([folder.reduce(bits) for folder in folders])
                if hits is not None:
                    add_hits(device, bits, hits)
                if lister:
                    lister.list_bank(bits, counted)
                advance(bits.lanes)
        row_hits = None if hits is None else device.read(hits, np.uint32, gates)[self.gate_of]
        folds, row_folds = (
            tuple(np.concatenate(parts)[: self.lanes] for parts in zip(*each, strict=True))
            for each in (folded, row_folded)
        )
        return Totals(np.concatenate(counts)[: self.lanes], row_hits, folds, row_folds)

    def visit_rows(self, rows: U32, visit: RowVisitor) -> None:
        chosen, place = np.unique(self.gate_of[rows], return_inverse=True)

        def visit_slice(first_lane: int, matrix: U64, row_of_chosen: U32) -> None:
            visit(first_lane, matrix, row_of_chosen[place])

        visits: list[Future[None]] = []
        with ThreadPoolExecutor() as pool, self.engine.sweeping, self.engine.using_device():
            uploaded = self.device.upload(chosen)
            for wave in self.stepper.waves(self.banks):
                for bits in wave:
                    matrix, slices = gather_rows(self.device, bits, uploaded, len(chosen))
                    for row_of_chosen in slices:
                        visits.append(pool.submit(visit_slice, SLICE_LANES * len(visits), matrix, row_of_chosen))
        for each in visits:
            each.result()
