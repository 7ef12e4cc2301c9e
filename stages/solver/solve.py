"""Answers one batch of sources: contracts the schedule to a plan, and has an engine run it."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np

from dyetrace.kernels.common import U32, in_parallel, progress_part
from dyetrace.kernels.engine import Engine
from dyetrace.kernels.plan import Request
from dyetrace.stages.model import Seeds

from .planning import Planner
from .schedule import Schedule

if TYPE_CHECKING:
    from dyetrace.stages.measures import Measure

# Each batch costs one pass over what it reaches, so few and large is best; but every source also adds gates.
BATCH_SOURCES = 262_144
FEWEST_ROWS_TO_SHARE = 1 << 20  # a smaller schedule is planned once sooner than it is planned by every thread


@dataclass(frozen=True)
class Answer:
    reached: U32  # by source: how many sinks
    hits: U32 | None  # by sink: how many sources
    measures: tuple[np.ndarray, ...]  # by source, as the engine reduced them


class Solver:
    """Solves batches against one schedule and one set of sinks: ascending nodes, or None for all."""

    def __init__(
        self,
        engine: Engine,
        schedule: Schedule,
        sinks: U32 | None,
        *,
        hits: bool = False,
        measures: Sequence["Measure"] = (),
        threads: int | None = None,
    ) -> None:
        self.engine, self.planner, self.hits = engine, Planner(schedule, sinks, threads), hits
        self.measures = measures
        # With an interior, the threads share the planning by parts, and not by sources.
        self.may_share = schedule.interior is None and schedule.dag.rows >= FEWEST_ROWS_TO_SHARE and threads != 1

    def solve(self, seeds: Seeds, emit_pairs: Callable[[U32], None] | None = None) -> Answer:
        """`emit_pairs` takes, in pieces, the positions among the sinks of those that each source in turn reaches.

        Raises DeviceMemoryError if the batch should be split.
        """
        engines = self.engine.shares(len(seeds)) if self.may_share and not emit_pairs else [self.engine]
        if len(engines) == 1:
            return self._solve_on(self.engine, seeds, emit_pairs)
        # Sources that are near in the schedule reach much the same rows, so each share has less to plan.
        order = np.argsort(self.planner.places(seeds))
        with ThreadPoolExecutor(len(engines)) as pool:
            parts = list(pool.map(self._solve_on, engines, map(seeds.take, np.array_split(order, len(engines)))))
        back = np.argsort(order)
        return Answer(
            np.concatenate([part.reached for part in parts])[back],
            reduce(np.add, [part.hits for part in parts if part.hits is not None]) if self.hits else None,
            tuple(np.concatenate(column)[back] for column in zip(*(part.measures for part in parts), strict=True)),
        )

    def _solve_on(self, engine: Engine, seeds: Seeds, emit_pairs: Callable[[U32], None] | None = None) -> Answer:
        planning = 0.05 if emit_pairs or not all(each.is_order_free for each in self.measures) else 0.5
        with progress_part(planning):
            plan, sink_rows = self.planner.plan(seeds, by_sink=bool(self.hits or self.measures or emit_pairs))
            order_free = [each for each in self.measures if each.is_order_free]
            by_row = in_parallel(lambda each: each.by_row(sink_rows, plan.weights), order_free, self.planner.threads)
        folds = [each.fold for each in self.measures if not each.is_order_free]
        with progress_part(1 - planning):
            totals = engine.load(plan).run(Request(sink_rows, self.hits, folds, emit_pairs, [it.fold for it in by_row]))
        of_rows = (it.finish(raw, totals.counts) for it, raw in zip(by_row, totals.row_folds, strict=True))
        of_sinks = iter(totals.folds)
        measures = tuple(next(of_rows if each.is_order_free else of_sinks) for each in self.measures)
        return Answer(totals.counts, None if totals.hits is None else totals.hits[sink_rows], measures)
