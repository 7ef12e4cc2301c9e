"""The engine that starts a GPU only for work that pays for the start, and goes on with the CPU if the GPU fails."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from .common import U32, USE_CPU, DeviceError, DeviceMemoryError, Graph, Rules
from .cpu import CpuEngine
from .gpu.runtime import hardware_adapters
from .plan import Plan, Request, RowVisitor, Totals

if TYPE_CHECKING:
    from .gpu import GpuEngine

# The cost model; docs/performance.md has the measurements behind it.
GPU_START_SECONDS = 2.5
CPU_INPUT_LANES_PER_SECOND = 3e11  # on one thread
CPU_SINK_LANES_PER_SECOND = 3e9  # for each column of a measure
GPU_SECONDS_PER_INPUT = 3e-8  # to lower a plan to gates and upload it


class AutoEngine:
    def __init__(self, cpu: CpuEngine, gpu_index: int, memory: int | None) -> None:
        self._cpu, self._gpu_index, self._memory = cpu, gpu_index, memory
        self._used: CpuEngine | GpuEngine = cpu
        self._forgone_seconds = 0.0
        self._warnings: list[str] = []

    @property
    def name(self) -> str:
        return self._used.name

    @property
    def device(self) -> str:
        return self._used.device

    @cached_property
    def _gpu(self) -> GpuEngine | None:
        from .gpu import GpuEngine
        from .gpu.runtime import Device

        return GpuEngine(Device.open(self._gpu_index), self._memory) if hardware_adapters() else None

    def build(self, rules: Rules) -> Graph:
        """A build is bound by copying, so the CPU finishes it before a GPU has started and been read back."""
        self._used = self._cpu
        return self._cpu.build(rules)

    def shares(self, lanes: int) -> Sequence[CpuEngine | AutoEngine]:
        shares = self._cpu.shares(lanes)
        if len(shares) == 1:
            return [self]
        self._used = self._cpu
        return shares

    def load(self, plan: Plan) -> _Undecided:
        return _Undecided(self, plan)

    def take_warnings(self) -> list[str]:
        taken, self._warnings = self._warnings, []
        return taken

    def run(self, plan: Plan, request: Request) -> Totals:
        pairs = _ResumablePairs(request.emit_pairs) if request.emit_pairs else None
        request = replace(request, emit_pairs=pairs)
        try:
            if self._gpu_pays(plan, request) and self._gpu:
                self._used = self._gpu
                return self._gpu.load(plan).run(request)
        except DeviceError as error:
            if isinstance(error, DeviceMemoryError) and self._used is not self._cpu:
                raise  # the caller splits the batch; but that is no help to a GPU too full to start
            self._give_up_gpu(error)
        if pairs:
            pairs.restart()
        self._used = self._cpu
        return self._cpu.load(plan).run(request)

    def visit_rows(self, plan: Plan, rows: U32, visit: RowVisitor) -> None:
        try:
            if self._gpu_pays(plan, Request(rows)) and self._gpu:
                self._used = self._gpu
                return self._gpu.load(plan).visit_rows(rows, visit)
        except DeviceError as error:
            self._give_up_gpu(error)
        self._used = self._cpu
        return self._cpu.load(plan).visit_rows(rows, visit)

    def _give_up_gpu(self, error: DeviceError) -> None:
        self._gpu = None
        self._warnings.append(f"{str(error).removesuffix(USE_CPU)}; the CPU engine does the rest")

    def _gpu_pays(self, plan: Plan, request: Request) -> bool:
        """Batches to come are unknown, so the GPU starts once it would have saved the time that its start takes."""
        folded = np.count_nonzero(request.sink_rows) * sum(len(fold.values) for fold in request.folds)
        per_lane = len(plan.inputs) / CPU_INPUT_LANES_PER_SECOND + folded / CPU_SINK_LANES_PER_SECOND
        saving = per_lane * plan.lanes / self._cpu.threads - len(plan.inputs) * GPU_SECONDS_PER_INPUT
        self._forgone_seconds += max(saving, 0.0)
        return bool(saving > 0 and self._forgone_seconds > GPU_START_SECONDS)


class _ResumablePairs:
    """Every engine lists the same pairs in the same order, so a second one need only skip what the first gave."""

    def __init__(self, emit: Callable[[U32], None]) -> None:
        self._emit, self._listed, self._emitted = emit, 0, 0

    def __call__(self, piece: U32) -> None:
        new = piece[self._emitted - self._listed :]
        self._listed += len(piece)
        self._emitted += len(new)
        if len(new):
            self._emit(new)

    def restart(self) -> None:
        self._listed = 0


@dataclass(frozen=True)
class _Undecided:
    """The cost depends on the reductions, which come with the request."""

    auto: AutoEngine
    plan: Plan

    def run(self, request: Request) -> Totals:
        return self.auto.run(self.plan, request)

    def visit_rows(self, rows: U32, visit: RowVisitor) -> None:
        self.auto.visit_rows(self.plan, rows, visit)
