"""Contracts an acyclic graph to the few rows that matter to one batch of sources and one set of sinks.

A forward pass visits only what the sources reach. A row that brings nothing of its own, with no seed and one distinct
value among its predecessors, takes that value and is gone: that is most rows of an exploded graph. Every other row
becomes a gate, unless a recent gate has the same inputs. A backward pass over the gates then drops those that lead to
no sink.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import (
    SEED,
    U8,
    U32,
    MemoryRefusal,
    compiled,
    memory_left,
    size_text,
    subroutine,
    untouched_zeros,
    wide,
)
from dyetrace.kernels.plan import Plan

from .digraph import Digraph
from .sharing import reserve

LISTED = 0x80000000
PAGE_BITS = 8  # rows are skipped a page at a time where nothing has arrived
FEW_INPUTS = 8
SPARSE_ROWS_PER_SEED = 4096
RECENT_GATES = 1 << 14
MIX = 0x9E3779B1
SMALL_PLAN_BYTES = 1 << 20
ITEM_BYTES, GATE_BYTES, INPUT_BYTES = 8, 24, 8  # the last two include the plan that is made of the circuit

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
    items: U32  # each is an input, and the item that follows; item 0 ends a list, and starts that of the free ones
    recent: U32  # gates, by a hash of their inputs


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
    else:
        reserve(4 * dag.rows, "the plan of a batch")
    value, pages = zeros(dag.rows), np.zeros((dag.rows >> PAGE_BITS) + 1, np.uint8)
    arrivals = Arrivals(value, pages, empty(2 * most_inputs).reshape(-1, 2), zeroed(RECENT_GATES))
    circuit, gates = earlier.with_room(dag.rows + 1, most_inputs, empty), len(earlier.weights)
    marks = empty(len(circuit.weights))
    marks[:gates], pages[seed_rows >> PAGE_BITS] = 0, 1
    room = max(memory_left() - 4 * dag.rows * (zeros is zeroed), SMALL_PLAN_BYTES)
    gates = _forward(dag.ptr, dag.heads, sinks_at, seed_rows, seeds, arrivals, circuit, gates, marks, room)
    if not gates:
        raise MemoryRefusal(f"the plan of a batch needs more than the {size_text(room)} that are left")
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
    room: int,
) -> int:
    """Place the seeds and pass all rows, adding to the `gates`. Returns their number, or 0 past `room` bytes."""
    (ptr, inputs, weights), (value, page_is_live, items, recent) = circuit, arrivals
    one, used = np.uint64(1), np.uint32(1)
    for seed in range(len(seed_rows)):
        row = seed_rows[seed]
        items[used, 0], items[used, 1] = seeds[seed], value[row] & ~LISTED
        value[row], used = LISTED | used, np.uint32(used + one)
    items[0, 1] = 0
    for page in range(len(page_is_live)):
        if not page_is_live[page]:
            continue
        if ITEM_BYTES * used + GATE_BYTES * gates + INPUT_BYTES * ptr[gates] > room:
            return 0
        for row in range(np.uint64(page << PAGE_BITS), np.uint64(min((page + 1) << PAGE_BITS, len(sinks_at)))):
            gate = value[row]
            if gate == 0:
                continue
            if gate & LISTED:
                merged = _merge(np.uint32(gate ^ LISTED), items, recent, gates, ptr, inputs, marks, wide(row) + 1)
                gate = value[row] = np.uint32(merged)
                if gate == gates:
                    weights[gate] = marks[gate] = 0
                    gates += 1
            weights[gate] += sinks_at[row]
            for edge in range(row_ptr[row], row_ptr[row + one]):
                head = heads[edge]
                its_page = head >> np.uint32(PAGE_BITS)
                # To read fresh memory before writing it would fault twice, and interrupt every other thread.
                there = value[head] if page_is_live[its_page] else np.uint32(0)
                if there == 0:
                    value[head], page_is_live[its_page] = gate, 1
                    continue
                if there == gate:
                    continue
                rest = np.uint32(there ^ LISTED)
                if not there & LISTED:
                    rest, used = _push(items, there, np.uint32(0), used)
                if items[rest, 0] != gate:
                    rest, used = _push(items, gate, rest, used)
                    value[head] = LISTED | rest
    return gates


@subroutine
def _push(items: U32, given: np.uint32, rest: np.uint32, used: np.uint32) -> tuple[np.uint32, np.uint32]:
    """Returns the longer list, and how many items have ever been used. Freed ones go first, as they are in cache."""
    new = items[0, 1]
    if new:
        items[0, 1] = items[new, 1]
    else:
        new, used = used, np.uint32(used + np.uint32(1))
    items[new, 0], items[new, 1] = given, rest
    return new, used


@subroutine
def _merge(first: np.uint32, items: U32, recent: U32, gate: int, ptr: U32, inputs: U32, marks: U32, mark: int) -> int:
    """Make `gate` the OR of a list, and return it; or return an older gate with the same value. Frees the list."""
    one, newest, at, last = np.uint64(1), np.uint32(0), first, first
    while at:
        arrived, last, at = items[at, 0], at, items[at, 1]
        if newest < arrived < SEED:
            newest = arrived
    # Where a branch that changed a value meets one that did not, the newer gate contains the older.
    low, high = ptr[newest], ptr[newest + one]
    if high - low <= FEW_INPUTS:
        for index in range(low, high):
            older = inputs[index]
            if older < SEED:
                marks[older] = LISTED | mark
    start = end = np.uint64(ptr[gate])
    at, key, has_seed = first, wide(0), False
    while at:
        arrived, at = items[at, 0], items[at, 1]
        if arrived >= SEED:
            has_seed = True
        elif marks[arrived] & ~LISTED == mark:
            continue
        else:
            marks[arrived] = mark
        inputs[end], key = arrived, key + (wide(arrived) * MIX >> 9) * (wide(arrived) + 1)
        end += one
    items[last, 1], items[0, 1] = items[0, 1], first
    if newest and end == start + one:
        return wide(newest)
    if not has_seed:  # the inputs, and only they, now have the plain mark
        place = key & RECENT_GATES - 1
        twin = recent[place]
        edge, stop = np.uint64(ptr[twin]), ptr[twin + one]
        if stop - edge == end - start:
            while edge < stop and marks[inputs[edge]] == mark:
                edge += one
            if edge == stop:
                return wide(twin)
        recent[place] = gate
    ptr[gate + 1] = end
    return gate


@compiled
def keep_useful(ptr: U32, inputs: U32, weights: U32, row_of: U32) -> int:
    """Drop the gates that lead to no sink, and renumber the others in place. Returns the number of rows."""
    for gate in range(len(row_of) - 1, 0, -1):
        if weights[gate] or row_of[gate]:
            row_of[gate] = 1
            for index in range(ptr[gate], ptr[gate + 1]):
                given = inputs[index]
                if given < SEED:
                    row_of[given] = 1
    rows, kept, start = wide(1), wide(0), np.uint32(0)
    for gate in range(1, len(row_of)):
        end = ptr[gate + 1]
        if row_of[gate]:
            for index in range(start, end):
                given = inputs[index]
                inputs[kept] = row_of[given] if given < SEED else given
                kept += 1
            row_of[gate], weights[rows], ptr[rows + 1] = rows, weights[gate], kept
            rows += 1
        start = end
    return rows
