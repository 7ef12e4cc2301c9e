"""Solves a query without keeping its batches: a quick question should not wait for the store, nor fill it."""

from functools import reduce

import numpy as np

from dyetrace.kernels.common import U32
from dyetrace.stages.model import Seeds
from dyetrace.stages.solver import Answer, Solver

from .split import plan_batches, solve_or_halve


def solve_in_memory(solver: Solver, seeds: Seeds, with_pairs: bool) -> tuple[Answer, list[U32]]:
    """The answer, and the pairs in pieces."""
    pieces: list[U32] = []

    def solve(batch: Seeds) -> Answer:
        own: list[U32] = []  # a batch that runs out of memory must leave no pairs behind
        answer = solver.solve(batch, (lambda piece: own.append(piece.copy())) if with_pairs else None)
        pieces.extend(own)
        return answer

    batches = plan_batches(np.arange(len(seeds)))
    return reduce(_joined, (part for batch in batches for part in solve_or_halve(solve, seeds.take(batch)))), pieces


def _joined(first: Answer, second: Answer) -> Answer:
    return Answer(
        np.concatenate((first.reached, second.reached)),
        None if first.hits is None or second.hits is None else first.hits + second.hits,
        tuple(map(np.concatenate, zip(first.measures, second.measures, strict=True))),
    )
