"""Contracts a schedule to the few rows that matter to one batch of sources and one set of sinks.

A forward pass visits only what the sources reach. A row that brings nothing of its own, with no seed and one distinct
value among its predecessors, takes that value and is gone: that is most rows of an exploded graph. Every other row
becomes a gate. A backward pass over the gates then drops those that lead to no sink.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import SEED, U8, U32, compiled, subroutine, untouched_zeros, wide
from dyetrace.kernels.plan import Plan
from dyetrace.stages.model import Seeds

from .schedule import Schedule

LISTED = 0x80000000
PAGE_BITS = 8  # rows are skipped a page at a time where nothing has arrived
FEW_INPUTS = 8
SPARSE_ROWS_PER_SOURCE = 8192


class Arrivals(NamedTuple):
    """What has arrived at each row: 0 for nothing, one gate, or LISTED | the head of a list of inputs.

    Once a row has been passed, `value` holds its gate.
    """

    value: U32
    page_is_live: U8
    item: U32
    following: U32  # item 0 is unused, and ends a list


class Contraction(NamedTuple):
    plan: Plan
    gate_of: U32  # by row of the schedule
    row_of: U32  # by gate

    def plan_rows(self, rows: U32) -> U32:
        """The row of the plan that holds the bits of each of these rows of the schedule, if they have sinks."""
        return self.row_of[self.gate_of[rows]]


def contract(schedule: Schedule, seeds: Seeds, sinks_at: U32) -> Contraction:
    dag = schedule.dag
    layers = schedule.source_layers
    seed_rows = np.concatenate([layer[seeds.nodes] for layer in layers])
    seed_bits = np.tile(seeds.owners() | np.uint32(SEED), len(layers))
    most_inputs = len(dag.heads) + len(seed_rows) + 1
    zeros: Callable[[int], np.ndarray] = partial(np.zeros, dtype=np.uint32)
    empty: Callable[[int], np.ndarray] = partial(np.empty, dtype=np.uint32)
    if dag.rows > SPARSE_ROWS_PER_SOURCE * len(seeds):  # too little will be touched for huge pages to pay
        zeros = empty = untouched_zeros
    value, pages = zeros(dag.rows), np.zeros((dag.rows >> PAGE_BITS) + 1, np.uint8)
    item, following, inputs = (empty(most_inputs) for _ in range(3))
    ptr, weights, marks = (empty(dag.rows + 2) for _ in range(3))
    ptr[:2] = weights[0] = marks[0] = 0
    arrivals = Arrivals(value, pages, item, following)
    pages[seed_rows >> PAGE_BITS] = 1
    gates = _forward(dag.ptr, dag.heads, sinks_at, seed_rows, seed_bits, arrivals, ptr, inputs, weights, marks)
    row_of = np.zeros(gates, np.uint32)
    rows = _keep_useful(ptr, inputs, weights, row_of)
    plan = Plan(len(seeds), ptr[: rows + 1].copy(), inputs[: ptr[rows]].copy(), weights[:rows].copy())
    return Contraction(plan, value, row_of)


@compiled
def _forward(
    row_ptr: U32,
    heads: U32,
    sinks_at: U32,
    seed_rows: U32,
    seed_bits: U32,
    arrivals: Arrivals,
    ptr: U32,
    inputs: U32,
    weights: U32,
    marks: U32,
) -> int:
    """Place the seeds and pass all rows, filling `ptr`, `inputs` and `weights`. Returns the number of gates."""
    gates = items = 1
    value, page_is_live, item, following = arrivals
    for seed in range(len(seed_rows)):
        row = seed_rows[seed]
        item[items], following[items] = seed_bits[seed], value[row] & ~LISTED
        value[row] = LISTED | items
        items += 1
    end = len(sinks_at)
    for page in range(len(page_is_live)):
        if not page_is_live[page]:
            continue
        for row in range(page << PAGE_BITS, min((page + 1) << PAGE_BITS, end)):
            gate = wide(value[row])
            if gate == 0:
                continue
            if gate & LISTED:
                gate = value[row] = _merge(gate ^ LISTED, item, following, gates, ptr, inputs, marks, row + 1)
                if gate == gates:
                    weights[gate] = marks[gate] = 0
                    gates += 1
            weights[gate] += sinks_at[row]
            for edge in range(row_ptr[row], row_ptr[row + 1]):
                head = heads[edge]
                # To read fresh memory before writing it would fault twice, and interrupt every other thread.
                there = value[head] if page_is_live[head >> PAGE_BITS] else 0
                if there == 0:
                    value[head], page_is_live[head >> PAGE_BITS] = gate, 1
                elif there != gate:
                    if not there & LISTED:
                        item[items], following[items] = there, 0
                        there, items = items, items + 1
                    item[items], following[items] = gate, there & ~LISTED
                    value[head], items = LISTED | items, items + 1
    return gates


@subroutine
def _merge(at: int, item: U32, following: U32, gate: int, ptr: U32, inputs: U32, marks: U32, mark: int) -> int:
    """Make `gate` the OR of a list, and return it; or return an older gate that already holds all of it."""
    newest, walk = 0, at
    while walk:
        if newest < item[walk] < SEED:
            newest = item[walk]
        walk = following[walk]
    # Where a branch that changed a value meets one that did not, the newer gate contains the older.
    if ptr[newest + 1] - ptr[newest] <= FEW_INPUTS:
        for index in range(ptr[newest], ptr[newest + 1]):
            if inputs[index] < SEED:
                marks[inputs[index]] = mark
    end = wide(ptr[gate])
    while at:
        arrived, at = item[at], following[at]
        if arrived < SEED:
            if marks[arrived] == mark:
                continue
            marks[arrived] = mark
        inputs[end] = arrived
        end += 1
    if newest and end == ptr[gate] + 1:
        return newest
    ptr[gate + 1] = end
    return gate


@compiled
def _keep_useful(ptr: U32, inputs: U32, weights: U32, row_of: U32) -> int:
    """Drop the gates that lead to no sink, and renumber the others in place. Returns the number of rows."""
    for gate in range(len(row_of) - 1, 0, -1):
        if weights[gate] or row_of[gate]:
            row_of[gate] = 1
            for index in range(ptr[gate], ptr[gate + 1]):
                if inputs[index] < SEED:
                    row_of[inputs[index]] = 1
    rows, kept, start = 1, 0, 0
    for gate in range(1, len(row_of)):
        end = ptr[gate + 1]
        if row_of[gate]:
            for index in range(start, end):
                inputs[kept] = row_of[inputs[index]] if inputs[index] < SEED else inputs[index]
                kept += 1
            row_of[gate], weights[rows], ptr[rows + 1] = rows, weights[gate], kept
            rows += 1
        start = end
    return rows
