"""Runs the stage: takes what is kept, has an executor solve the rest, and joins the answers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dyetrace.kernels.common import I64, U32, progress
from dyetrace.pipeline.store import Store
from dyetrace.stages.model import Seeds
from dyetrace.stages.solver import Answer

from .executors import Executor
from .kept import Match, kept_matches
from .pairs import merged_pairs
from .problem import Batch, Problem
from .split import batches_at_once, plan_batches
from .task import BatchTask, own_solver, solve_batch


@dataclass(frozen=True)
class Solved:
    answer: Answer  # for all sources, in their order
    pairs: Callable[[], Iterator[U32]] | None  # reads the store, and so may raise Damaged
    solved: int  # how many sources no kept batch held
    engine: str  # the engines of all its batches, kept or new, joined by " + "
    device: str


def solve_in_batches(
    store: Store,
    executor: Executor,
    problem: Problem,
    seeds: Seeds,
    batch_sources: int | None = None,
) -> Solved:
    """Raises Damaged if the schedule is; once that is made again, another call goes on where this one stopped."""
    sums = _Sums(problem, len(seeds))
    for match in kept_matches(store, problem, seeds):
        sums.add(match)
    kept, unsolved = len(sums.matches), np.flatnonzero(~sums.answered)
    if len(unsolved) or not kept:
        advance = progress(len(seeds), "sources")
        advance(len(seeds) - len(unsolved))
        for key, sources in _solve_batches(executor, problem, seeds, unsolved, batch_sources):
            sums.add(Match(key, store.get("batch", key, Batch), np.arange(len(sources)), sources))
            for warning in _facts(store, key).get("warnings", ()):  # this way they also arrive from a worker
                store.warn(warning)
            advance(len(sources))
    pairs = (lambda: merged_pairs(store, sums.matches, sums.reached)) if problem.pairs else None
    engine, device = _solved_by(store, sums.matches)
    return Solved(Answer(sums.reached, sums.hits, sums.measures), pairs, len(unsolved), engine, device)


def _solve_batches(
    executor: Executor, problem: Problem, seeds: Seeds, sources: I64, largest: int | None
) -> Iterator[tuple[str, I64]]:
    """Yields the key and the sources of each batch, as it reaches the store."""
    # Each batch pays for a plan, so where plans are most of the work, whole queries are the better tasks.
    costly = problem.pairs or not all(measure.is_order_free for measure in problem.targets.measures)
    batches = plan_batches(sources, executor.workers() if costly else executor.share_of_workers(), largest, costly)
    if executor.is_remote:
        executor.store.put("targets", problem.key, problem.targets)
    common = problem.key, problem.schedule_key, problem.hits, problem.pairs, problem.force
    solver = None if executor.is_remote else own_solver(executor.own, executor.store, problem)
    tasks = (BatchTask(*common, seeds.take(batch), solver) for batch in batches)
    manifest = executor.store.manifest("schedule", problem.schedule_key)
    at_once = batches_at_once(len(batches), manifest.nbytes if manifest else 0)
    for index, parts in executor.map(solve_batch, tasks, ("targets", problem.key), at_once):
        rest = batches[index]
        for key, count in parts:
            yield key, rest[:count]
            rest = rest[count:]


class _Sums:
    """Accumulates the answers of batches into the answer of the query."""

    def __init__(self, problem: Problem, sources: int) -> None:
        self._wants_hits = problem.hits
        self.answered = np.zeros(sources, bool)
        self.reached: U32 = np.zeros(sources, np.uint32)
        self.hits: U32 | None = None
        self.measures: tuple[np.ndarray, ...] = ()
        self.matches: list[Match] = []

    def add(self, match: Match) -> None:
        answer = match.batch.answer
        if not self.matches:
            self.measures = tuple(np.zeros((len(self.reached), *raw.shape[1:]), raw.dtype) for raw in answer.measures)
        for whole, part in zip((self.reached, *self.measures), (answer.reached, *answer.measures), strict=True):
            whole[match.sources] = part[match.rows]
        if self._wants_hits and answer.hits is not None:
            self.hits = answer.hits if self.hits is None else np.add(self.hits, answer.hits, out=self.hits)
        self.answered[match.sources] = True
        counts_only = Batch(match.batch.seeds, Answer(answer.reached, None, ()))  # hits are as long as the sinks
        self.matches.append(Match(match.key, counts_only, match.rows, match.sources))


def _facts(store: Store, key: str) -> Mapping[str, Any]:
    manifest = store.manifest("batch", key)
    return manifest.facts if manifest else {}


def _solved_by(store: Store, matches: Sequence[Match]) -> tuple[str, str]:
    facts = [each for match in matches if (each := _facts(store, match.key))]
    engine, device = (" + ".join(sorted({each[name] for each in facts})) for name in ("engine", "device"))
    return engine, device
