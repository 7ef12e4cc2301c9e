"""Solves a query without keeping its batches: a quick question should not wait for the store, nor fill it."""

import numpy as np

from dyetrace.kernels.common import U32, DeviceMemoryError
from dyetrace.stages.model import Seeds
from dyetrace.stages.solver import BATCH_SOURCES, Answer, Solver


def solve_in_memory(solver: Solver, seeds: Seeds, with_pairs: bool) -> tuple[Answer, list[U32]]:
    """The answer, and the pairs in pieces."""
    pieces: list[U32] = []
    return _solve(solver, seeds, pieces if with_pairs else None), pieces


def _solve(solver: Solver, seeds: Seeds, pairs: list[U32] | None) -> Answer:
    """In halves, where one batch would be too large. Only a batch that was finished adds its pieces to `pairs`."""
    pieces: list[U32] = []
    try:
        if len(seeds) <= BATCH_SOURCES:
            answer = solver.solve(seeds, None if pairs is None else lambda piece: pieces.append(piece.copy()))
            if pairs is not None:
                pairs += pieces
            return answer
    except (DeviceMemoryError, MemoryError):
        if len(seeds) < 2:
            raise
        pieces.clear()
    first, second = (_solve(solver, seeds.take(half), pairs) for half in np.array_split(np.arange(len(seeds)), 2))
    return Answer(
        np.concatenate((first.reached, second.reached)),
        None if first.hits is None or second.hits is None else first.hits + second.hits,
        tuple(map(np.concatenate, zip(first.measures, second.measures, strict=True))),
    )
