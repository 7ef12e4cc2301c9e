"""The engine that starts a GPU only for work that pays for the start."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .adapters import hardware_adapters
from .csr import Graph, Rules
from .engine import Engine, Sweep, open_engine
from .engine_cpu import CpuEngine
from .plan import Plan, Request, Totals

# The cost model; docs/performance.md has the measurements behind it.
GPU_START_SECONDS = 2.5
CPU_INPUT_LANES_PER_SECOND = 3e11  # on one thread
CPU_SINK_LANES_PER_SECOND = 3e9  # for each column of a measure
GPU_SECONDS_PER_INPUT = 3e-8  # to lower a plan to gates and upload it


class AutoEngine:
    def __init__(self, cpu: CpuEngine, gpu_index: int, memory: int | None) -> None:
        self._cpu, self._gpu_index, self._memory = cpu, gpu_index, memory
        self._used: Engine = cpu
        self._forgone_seconds = 0.0

    @property
    def name(self) -> str:
        return self._used.name

    @property
    def device(self) -> str:
        return self._used.device

    @cached_property
    def _gpu(self) -> Engine | None:
        return open_engine("gpu", gpu_index=self._gpu_index, memory=self._memory) if hardware_adapters() else None

    def build(self, rules: Rules) -> Graph:
        """A build is bound by copying, so the CPU finishes it before a GPU has started and been read back."""
        return self._cpu.build(rules)

    def shares(self, lanes: int) -> Sequence[Engine]:
        shares = self._cpu.shares(lanes)
        return shares if len(shares) > 1 else [self]

    def load(self, plan: Plan) -> Sweep:
        return _Undecided(self, plan)

    def choose(self, plan: Plan, request: Request) -> Engine:
        """Batches to come are unknown, so the GPU starts once it would have saved the time that its start takes."""
        folded = np.count_nonzero(request.sink_rows) * sum(len(fold.values) for fold in request.folds)
        per_lane = len(plan.inputs) / CPU_INPUT_LANES_PER_SECOND + folded / CPU_SINK_LANES_PER_SECOND
        saving = per_lane * plan.lanes / self._cpu.threads - len(plan.inputs) * GPU_SECONDS_PER_INPUT
        self._forgone_seconds += max(saving, 0.0)
        if saving > 0 and self._forgone_seconds > GPU_START_SECONDS and self._gpu:
            self._used = self._gpu
            return self._gpu
        return self._cpu


@dataclass(frozen=True)
class _Undecided:
    """The cost depends on the reductions, which come with the request."""

    auto: AutoEngine
    plan: Plan

    def run(self, request: Request) -> Totals:
        return self.auto.choose(self.plan, request).load(self.plan).run(request)
