"""The engine that starts a GPU only for work that pays for the start, and goes on with the CPU if the GPU fails."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from .common import U32, USE_CPU, DeviceError, DeviceMemoryError, Graph, Rules
from .cpu import CpuEngine
from .gpu.runtime import hardware_adapters
from .plan import Outlook, Plan, Request, RowVisitor, Totals

if TYPE_CHECKING:
    from .gpu import GpuEngine

# The cost model; docs/performance.md has the measurements behind it.
GPU_START_SECONDS = 2.0
CPU_INPUT_LANES_PER_SECOND = 5e11  # on one thread
CPU_SINK_LANES_PER_SECOND = 3e9  # for one column of a measure
GPU_SECONDS_PER_INPUT = 1e-8  # to lower a plan to gates, upload it and run it

R = TypeVar("R")


class AutoEngine:
    def __init__(self, cpu: CpuEngine, gpu_index: int, memory: int | None) -> None:
        self._cpu, self._gpu_index, self._memory = cpu, gpu_index, memory
        self._thread = threading.local()  # has the engine that did each thread's latest work
        self._lock, self._cpu_turn = threading.Lock(), threading.Lock()
        self._start: Future[GpuEngine | None] | None = None
        self._has_failed = False
        self._forgone_seconds = 0.0
        self._warnings: list[str] = []

    @property
    def name(self) -> str:
        return getattr(self._thread, "engine", self._cpu).name

    @property
    def device(self) -> str:
        return getattr(self._thread, "engine", self._cpu).device

    def build(self, rules: Rules) -> Graph:
        """A build is bound by copying, so the CPU finishes it before a GPU has started and been read back."""
        self._thread.engine = self._cpu
        return self._cpu.build(rules)

    def shares(self, lanes: int) -> Sequence[CpuEngine | AutoEngine]:
        shares = self._cpu.shares(lanes)
        if len(shares) == 1:
            return [self]
        self._thread.engine = self._cpu
        return shares

    def load(self, plan: Plan) -> _Undecided:
        return _Undecided(self, plan)

    def expect(self, outlook: Outlook) -> None:
        """Starts the GPU ahead, if solving may pay for that."""
        if (saving := _saving(outlook.edges, outlook.lanes, outlook.folded, self._cpu.threads)) > GPU_START_SECONDS:
            self._forgo(saving)
            if self._start and (gpu := self._start.result()):
                gpu.expect(outlook)

    def take_warnings(self) -> list[str]:
        with self._lock:
            taken, self._warnings = self._warnings, []
        return taken

    def on_better_engine(self, plan: Plan, request: Request, work: Callable[[CpuEngine | GpuEngine], R]) -> R:
        """`work` is begun again on the CPU if the GPU fails."""
        folded = np.count_nonzero(request.sink_rows) * sum(len(fold.values) for fold in request.folds)
        if (
            saving := _saving(len(plan.inputs), plan.lanes, int(folded), self._cpu.threads)
        ) > 0 and not self._has_failed:
            self._forgo(saving)
            with self._cpu_turn:  # by the time that its turn comes, the GPU may be ready
                start = self._start
                if start is None or not (start.done() or saving > GPU_START_SECONDS):
                    return self._on(self._cpu, work)
            try:
                if (gpu := start.result()) and not self._has_failed:
                    return self._on(gpu, work)
            except DeviceError as error:
                if start.exception() or not isinstance(error, DeviceMemoryError):  # too large a plan is no failure
                    self._give_up_gpu(error)
        return self._on(self._cpu, work)

    def _on(self, engine: CpuEngine | GpuEngine, work: Callable[[CpuEngine | GpuEngine], R]) -> R:
        self._thread.engine = engine
        return work(engine)

    def _forgo(self, saving: float) -> None:
        """Work to come is unknown, so the GPU starts once it would have saved what its start takes.

        It starts in the background. Only work that saves more than the whole start waits for it.
        """
        with self._lock:
            self._forgone_seconds += saving
            if self._start is None and self._forgone_seconds > GPU_START_SECONDS:
                starter = ThreadPoolExecutor(1)
                self._start = starter.submit(self._open_gpu)
                starter.shutdown(wait=False)

    def _open_gpu(self) -> GpuEngine | None:
        from .gpu import GpuEngine
        from .gpu.runtime import Device

        return GpuEngine(Device.open(self._gpu_index), self._memory) if hardware_adapters() else None

    def _give_up_gpu(self, error: DeviceError) -> None:
        with self._lock:
            if not self._has_failed:
                self._warnings.append(f"{str(error).removesuffix(USE_CPU)}; the CPU engine does the rest")
            self._has_failed = True


def _saving(inputs: int, lanes: int, folded: int, threads: int) -> float:
    """The seconds by which a GPU that is ready is expected to beat the CPU. `folded` counts a request's `folds`."""
    per_lane = inputs / CPU_INPUT_LANES_PER_SECOND + folded / CPU_SINK_LANES_PER_SECOND
    return per_lane * lanes / threads - inputs * GPU_SECONDS_PER_INPUT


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
        pairs = _ResumablePairs(request.emit_pairs) if request.emit_pairs else None

        def work(engine: CpuEngine | GpuEngine) -> Totals:
            if pairs:
                pairs.restart()
            return engine.load(self.plan).run(replace(request, emit_pairs=pairs))

        return self.auto.on_better_engine(self.plan, request, work)

    def visit_rows(self, rows: U32, visit: RowVisitor) -> None:
        self.auto.on_better_engine(self.plan, Request(rows), lambda it: it.load(self.plan).visit_rows(rows, visit))
