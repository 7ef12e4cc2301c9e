"""The interface of executors, and the one that needs no cluster. Quick to import."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dyetrace.kernels.common import I64
    from dyetrace.kernels.engine import Engine, EngineChoice
    from dyetrace.pipeline.solve import Backlog, Problem
    from dyetrace.pipeline.store import Store
    from dyetrace.stages.model import Seeds

    from .worker import Worker


class RunFailure(Exception):
    """The cluster cannot do the work. Batches that were finished are kept."""


@dataclass(frozen=True)
class EngineOptions:
    choice: EngineChoice
    memory: int | None


@dataclass(frozen=True)
class Task:
    """One batch. The schedule, the sinks and the answer go through the store, and only their keys through Dask."""

    problem_key: str
    schedule_key: str
    seeds: Seeds
    hits: bool
    pairs: bool
    force: bool

    @classmethod
    def of(cls, problem: Problem, seeds: Seeds) -> Task:
        return cls(problem.key, problem.schedule_key, seeds, problem.hits, problem.pairs, problem.force)


# The key and the number of sources of each batch that a task has kept: one, unless it had to be split.
Kept = list[tuple[str, int]]


def with_sources(kept: Kept, sources: I64) -> Iterator[tuple[str, I64]]:
    for key, count in kept:
        yield key, sources[:count]
        sources = sources[count:]


class Executor(ABC):
    def __init__(self, store: Store, options: EngineOptions) -> None:
        self.store, self.options = store, options
        self._engine: Engine | None = None

    def engine(self) -> Engine:
        """This process's own engine."""
        if self._engine is None:
            from dyetrace.kernels.engine import open_engine

            self._engine = open_engine(self.options.choice, memory=self.options.memory)
        return self._engine

    @abstractmethod
    def solve(self, problem: Problem, seeds: Seeds, backlog: Backlog) -> Iterator[tuple[str, I64]]:
        """Empties the backlog into the store, and yields each batch's key and sources as it is finished."""

    def close(self) -> None:
        self._engine = None


class InProcess(Executor):
    _worker: Worker | None = None

    def solve(self, problem: Problem, seeds: Seeds, backlog: Backlog) -> Iterator[tuple[str, I64]]:
        from .worker import Worker

        self._worker = self._worker or Worker(self.engine(), self.options.memory)
        while backlog:
            sources = backlog.take(workers=1)
            task = Task.of(problem, seeds.take(sources))
            yield from with_sources(self._worker.run(task, self.store, problem), sources)

    def close(self) -> None:
        self._worker = None
        super().close()
