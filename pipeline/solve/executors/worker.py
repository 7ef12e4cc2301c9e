"""Solves batches on one engine and keeps them in the store. Schedules stay resident from one batch to the next."""

from dataclasses import dataclass, replace

import numpy as np

from dyetrace.kernels.common import DeviceMemoryError
from dyetrace.kernels.engine import Engine
from dyetrace.pipeline.solve import Batch, Problem, Targets
from dyetrace.pipeline.store import Store, as_bytes, digest
from dyetrace.stages.solver import Schedule, Solver

from .base import Kept, Task

DEFAULT_BUDGET = 2 << 30


@dataclass
class _Resident:
    schedule: Schedule
    nbytes: int
    solver: Solver | None = None  # the latest only: it is far cheaper to make than the schedule is to load
    solver_for: tuple[str, bool] | None = None


class Worker:
    def __init__(self, engine: Engine, budget: int | None) -> None:
        """`budget` bounds the bytes of resident schedules. The one in use stays, however large."""
        self._engine = engine
        self._budget = budget or DEFAULT_BUDGET
        self.resident: dict[str, _Resident] = {}  # by key, the least recently used first

    def run(self, task: Task, store: Store, problem: Problem | None = None) -> Kept:
        """Takes from the store whatever `problem` does not bring."""
        key = f"{task.problem_key}/{digest(task.seeds, task.hits, task.pairs)}"
        if not task.force and store.manifest("batch", key):
            return [(key, len(task.seeds))]  # by another run meanwhile, or by a worker that died before it could say so
        solver = self._solver(task, store, problem)
        try:
            self._solve_into(store, key, task, solver)
            return [(key, len(task.seeds))]
        except (DeviceMemoryError, MemoryError) as error:
            if len(task.seeds) < 2:
                raise DeviceMemoryError(f"not even one source fits in memory: {error}") from error
        halves = np.array_split(np.arange(len(task.seeds)), 2)  # outside `except`, whose traceback holds the memory
        return [
            each for half in halves for each in self.run(replace(task, seeds=task.seeds.take(half)), store, problem)
        ]

    def _solve_into(self, store: Store, key: str, task: Task, solver: Solver) -> None:
        with store.draft("batch", key) as draft:
            if task.pairs:
                stream = draft.stream("pairs", "uint32")
                answer = solver.solve(task.seeds, lambda piece: stream.append(as_bytes(piece)))
                stream.close()
            else:
                answer = solver.solve(task.seeds)
            facts: dict[str, object] = {"sources": len(task.seeds), "hits": task.hits, "pairs": task.pairs}
            if warnings := self._engine.take_warnings():
                facts["warnings"] = warnings
            draft.finish(
                Batch(task.seeds, answer), facts | {"engine": self._engine.name, "device": self._engine.device}
            )

    def _solver(self, task: Task, store: Store, problem: Problem | None) -> Solver:
        entry = self.resident.pop(task.schedule_key, None) or self._load(task.schedule_key, store, problem)
        self.resident[task.schedule_key] = entry
        if entry.solver is None or entry.solver_for != (task.problem_key, task.hits):
            targets = problem.targets if problem else store.get("targets", task.problem_key, Targets)
            entry.solver = Solver(
                self._engine, entry.schedule, targets.sinks, hits=task.hits, measures=targets.measures
            )
            entry.solver_for = (task.problem_key, task.hits)
        return entry.solver

    def _load(self, key: str, store: Store, problem: Problem | None) -> _Resident:
        manifest = store.manifest("schedule", key)
        nbytes = manifest.nbytes if manifest else 0
        while self.resident and nbytes + sum(each.nbytes for each in self.resident.values()) > self._budget:
            del self.resident[next(iter(self.resident))]
        return _Resident((problem and problem.schedule) or store.get("schedule", key, Schedule), nbytes)
