"""Contracts an acyclic graph to the few rows that matter to one batch of sources and one set of sinks.

A forward pass visits only what the sources reach. A row that brings nothing of its own, with no seed and one distinct
value among its predecessors, takes that value and is gone: that is most rows of an exploded graph. Every other row
becomes a gate. A backward pass over the gates then drops those that lead to no sink.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import SEED, U8, U32, compiled, subroutine, untouched_zeros, wide
from dyetrace.kernels.plan import Plan

from .digraph import Digraph

LISTED = 0x80000000
PAGE_BITS = 8  # rows are skipped a page at a time where nothing has arrived
FEW_INPUTS = 8
SPARSE_ROWS_PER_SEED = 4096

Allocate = Callable[[int], U32]


def zeroed(count: int) -> U32:
    return np.zeros(count, np.uint32)


def uninitialised(count: int) -> U32:
    return np.empty(count, np.uint32)


class Arrivals(NamedTuple):
    """What has arrived at each row: 0 for nothing, one gate, or LISTED | the head of a list of inputs.

    Once a row has been passed, `value` holds its gate.
    """

    value: U32
    page_is_live: U8
    item: U32
    following: U32  # item 0 is unused, and ends a list


class Circuit(NamedTuple):
    """The columns of a plan that is being made. Its rows are called gates, until those that are of no use are gone."""

    ptr: U32
    inputs: U32
    weights: U32

    @classmethod
    def none(cls) -> "Circuit":
        return cls(np.zeros(2, np.uint32), np.empty(0, np.uint32), np.zeros(1, np.uint32))

    def with_room(self, gates: int, inputs: int, empty: Allocate = uninitialised) -> "Circuit":
        """A copy that so many more will fit in."""
        roomy = Circuit(*(empty(len(column) + more) for column, more in zip(self, (gates, inputs, gates), strict=True)))
        for column, longer in zip(self, roomy, strict=True):
            longer[: len(column)] = column
        return roomy

    def first(self, gates: int) -> "Circuit":
        return Circuit(self.ptr[: gates + 1], self.inputs[: self.ptr[gates]], self.weights[:gates])

    def to_plan(self, lanes: int) -> tuple[Plan, U32]:
        """Uses up the circuit. Also gives the row of the plan that holds each gate, if that has sinks."""
        row_of = np.zeros(len(self.weights), np.uint32)
        return Plan(lanes, *map(np.copy, self.first(keep_useful(*self, row_of)))), row_of


def contract(dag: Digraph, seed_rows: U32, seeds: U32, sinks_at: U32, earlier: Circuit) -> tuple[Circuit, U32]:
    """Each seed is a source's bit, or an earlier gate. Returns the earlier gates with the new, and each row's gate."""
    most_inputs = len(dag.heads) + len(seeds) + 1
    zeros: Allocate = zeroed
    empty: Allocate = uninitialised
    if dag.rows > SPARSE_ROWS_PER_SEED * len(seeds):  # too little will be touched for huge pages to pay
        zeros = empty = untouched_zeros
    value, pages = zeros(dag.rows), np.zeros((dag.rows >> PAGE_BITS) + 1, np.uint8)
    arrivals = Arrivals(value, pages, empty(most_inputs), empty(most_inputs))
    circuit, gates = earlier.with_room(dag.rows + 1, most_inputs, empty), len(earlier.weights)
    marks = empty(len(circuit.weights))
    marks[:gates], pages[seed_rows >> PAGE_BITS] = 0, 1
    gates = _forward(dag.ptr, dag.heads, sinks_at, seed_rows, seeds, arrivals, circuit, gates, marks)
    return circuit.first(gates), value


@compiled
def _forward(
    row_ptr: U32,
    heads: U32,
    sinks_at: U32,
    seed_rows: U32,
    seeds: U32,
    arrivals: Arrivals,
    circuit: Circuit,
    gates: int,
    marks: U32,
) -> int:
    """Place the seeds and pass all rows, adding to the `gates` that the circuit has. Returns their new number."""
    (ptr, inputs, weights), items = circuit, 1
    value, page_is_live, item, following = arrivals
    for seed in range(len(seed_rows)):
        row = seed_rows[seed]
        item[items], following[items] = seeds[seed], value[row] & ~LISTED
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
def keep_useful(ptr: U32, inputs: U32, weights: U32, row_of: U32) -> int:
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
