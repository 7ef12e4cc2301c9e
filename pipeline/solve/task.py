"""The task that a worker runs for one batch: solve its sources, and put the answer into the store."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from dyetrace.pipeline.store import Store, as_bytes, digest
from dyetrace.stages.model import Seeds
from dyetrace.stages.solver import Schedule, Solver

from .executors import Worker
from .problem import Batch, Problem, Targets
from .split import solve_or_halve


@dataclass(frozen=True)
class BatchTask:
    """The schedule, the sinks and the answer go through the store, so that only their keys go through Dask."""

    problem_key: str
    schedule_key: str
    hits: bool
    pairs: bool
    force: bool
    seeds: Seeds
    solver: Solver | None = None  # only for a task in the run's own process, which need not read it from the store


class Stored(NamedTuple):
    """A batch in the store."""

    key: str
    sources: int


@dataclass
class _Resident:
    schedule: Schedule
    solver: Solver | None = None  # only the latest, since a solver is far cheaper to make than a schedule is to load
    solver_for: tuple[str, bool] | None = None


def solve_batch(worker: Worker, store: Store, task: BatchTask) -> list[Stored]:
    """Stores one batch, or several in source order if it had to be halved."""
    solver = task.solver or _resident_solver(worker, store, task)
    return list(solve_or_halve(partial(_solve_and_store, worker, store, task, solver), task.seeds))


def _solve_and_store(worker: Worker, store: Store, task: BatchTask, solver: Solver, seeds: Seeds) -> Stored:
    stored = Stored(f"{task.problem_key}/{digest(seeds, task.hits, task.pairs)}", len(seeds))
    if not task.force and store.manifest("batch", stored.key):
        return stored  # another run has solved it meanwhile, or a worker that died before it could say so
    with store.draft("batch", stored.key) as draft:
        if task.pairs:
            stream = draft.stream("pairs", "uint32")
            answer = solver.solve(seeds, lambda piece: stream.append(as_bytes(piece)))
            stream.close()
        else:
            answer = solver.solve(seeds)
        engine = worker.engine()
        facts: dict[str, object] = {"sources": len(seeds), "hits": task.hits, "pairs": task.pairs}
        if warnings := engine.take_warnings():
            facts["warnings"] = warnings
        draft.finish(Batch(seeds, answer), facts | {"engine": engine.name, "device": engine.device})
    return stored


def own_solver(worker: Worker, store: Store, problem: Problem) -> Solver:
    """For the batches of one query in the run's own process."""
    schedule = problem.schedule or _resident(worker, store, problem.schedule_key).schedule
    return _solver(worker, schedule, problem.targets, problem.hits)


def _resident_solver(worker: Worker, store: Store, task: BatchTask) -> Solver:
    entry = _resident(worker, store, task.schedule_key)
    if entry.solver is None or entry.solver_for != (task.problem_key, task.hits):
        entry.solver = _solver(worker, entry.schedule, store.get("targets", task.problem_key, Targets), task.hits)
        entry.solver_for = (task.problem_key, task.hits)
    return entry.solver


def _solver(worker: Worker, schedule: Schedule, targets: Targets, hits: bool) -> Solver:
    sinks, measures = targets.sinks, targets.measures
    return Solver(worker.engine(), schedule, sinks, hits=hits, measures=measures, threads=worker.threads())


def _resident(worker: Worker, store: Store, key: str) -> _Resident:
    def size() -> int:
        manifest = store.manifest("schedule", key)
        return manifest.nbytes if manifest else 0

    return worker.resident(key, size, lambda: _Resident(store.get("schedule", key, Schedule)))
