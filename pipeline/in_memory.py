"""Solves a query without keeping its batches: a quick question should not wait for the store, nor fill it."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from ..kernels.arrays import U32
from ..kernels.errors import DeviceMemoryError
from ..stages.question import Seeds
from ..stages.report.tables import result_tables
from ..stages.solve import BATCH_SOURCES, Answer, Solver
from .query_stages import QueryStages


def solve_in_memory(stages: QueryStages) -> dict[str, pa.Table]:
    stages.summarize()
    stages.schedule()
    resolved, options, engine = stages.selection.resolved, stages.options, stages.work.executor.engine()
    solver = Solver(
        engine, stages.scheduled(), resolved.sinks.nodes, hits=options.needs_hits, measures=resolved.measures
    )
    pieces: list[U32] = []
    keep_piece = (lambda piece: pieces.append(piece.copy())) if options.needs_pairs else None
    answer = _solve(solver, resolved.sources.seeds, keep_piece)
    return result_tables(options, stages.results(answer, lambda: iter(pieces)))


def _solve(solver: Solver, seeds: Seeds, emit_pairs: Callable[[U32], None] | None) -> Answer:
    """In halves, where one batch would be too large."""
    try:
        if len(seeds) <= BATCH_SOURCES:
            return solver.solve(seeds, emit_pairs)
    except DeviceMemoryError:
        if len(seeds) < 2:
            raise
    first, second = (_solve(solver, seeds.take(half), emit_pairs) for half in np.array_split(np.arange(len(seeds)), 2))
    return Answer(
        np.concatenate((first.reached, second.reached)),
        None if first.hits is None or second.hits is None else first.hits + second.hits,
        tuple(map(np.concatenate, zip(first.measures, second.measures, strict=True))),
    )
