"""Contracts an acyclic graph to the few rows that matter to one batch of sources and one set of sinks.

A forward pass visits only what the sources reach. A row that brings nothing of its own, with no seed and one distinct
value among its predecessors, takes that value and is gone: that is most rows of an exploded graph. Every other row
becomes a gate, unless a recent gate has the same inputs. A backward pass over the gates then drops those that lead to
no sink.
"""

cimport cython

from dyetrace.kernels.common.containers cimport Vector, as_array
from dyetrace.kernels.common.numbers cimport SEED, i64, u8, u32, u64

import numpy as np

from dyetrace.kernels.common import untouched_zeros
from dyetrace.kernels.plan import Plan

from .sharing import reserve

SPARSE_ROWS_PER_SEED = 4096  # with more, too little is touched for huge pages to pay

cdef enum:
    PAGE_ROWS = 256  # rows are skipped a page at a time where nothing has arrived
    RECENT_GATES = 1 << 14  # few enough to stay in a core's cache

cdef extern from *:
    const u32 LISTED "0x80000000u"  # in a row's value: the rest is the first item of a list, and not a gate
    const u32 CONTAINED "0x80000000u"  # in a gate's mark: it is no input, as a newer input contains it


cdef class Circuit:
    """A plan that is being made. Its rows are called gates, until those that are of no use are gone."""

    def __cinit__(self):
        self.ptr.resize(2)
        self.weights.resize(1)

    def contract(self, dag, seed_rows, seeds, sinks_at):
        """Adds the gates of a graph, and returns the gate of each row. A seed is a source's bit, or an earlier gate."""
        if dag.rows > SPARSE_ROWS_PER_SEED * len(seeds):
            value = untouched_zeros(dag.rows)
        else:
            reserve(4 * dag.rows, "the plan of a batch")
            value = np.zeros(dag.rows, np.uint32)
        _ForwardPass(self, value).run(dag.ptr, dag.heads, sinks_at, seed_rows, seeds)
        return value

    def to_plan(self, lanes):
        """Uses up the circuit. Also gives the row of the plan that holds each gate, if that has sinks."""
        reserve(4 * self.weights.size(), "the plan of a batch")
        cdef u32[::1] row_of = np.zeros(self.weights.size(), np.uint32)
        with nogil:
            self.keep_useful(row_of)
        ptr, inputs = as_array(self.ptr.release(), np.uint32), as_array(self.inputs.release(), np.uint32)
        return Plan(lanes, ptr, inputs, as_array(self.weights.release(), np.uint32)), np.asarray(row_of)

    cdef int keep_useful(self, u32[::1] row_of) except -1 nogil:
        """Drops the gates that lead to no weight, and renumbers the others. `row_of`, all zeros, gets the numbers."""
        cdef size_t gate, index, end, start = 0, rows = 1, kept = 0
        cdef u32 given
        for gate in range(self.weights.size() - 1, 0, -1):
            if self.weights[gate] or row_of[gate]:
                row_of[gate] = True
                for index in range(self.ptr[gate], self.ptr[gate + 1]):
                    if self.inputs[index] < SEED:
                        row_of[self.inputs[index]] = True
        for gate in range(1, self.weights.size()):
            end = self.ptr[gate + 1]
            if row_of[gate]:
                for index in range(start, end):
                    given = self.inputs[index]
                    self.inputs[kept] = row_of[given] if given < SEED else given
                    kept += 1
                row_of[gate], self.weights[rows], self.ptr[rows + 1] = rows, self.weights[gate], kept
                rows += 1
            start = end
        self.ptr.truncate(rows + 1)
        self.inputs.truncate(kept)
        self.weights.truncate(rows)
        return 0


cdef struct Item:  # of a list of what has arrived at a row
    u32 given  # a gate or a seed
    u32 next  # 0 ends the list


@cython.final
cdef class _ForwardPass:
    cdef Circuit circuit
    cdef u32[::1] value  # by row: 0 if nothing has arrived, one gate, or a list. Once the row is passed, its gate
    cdef u8[::1] page_is_live
    cdef Vector[Item] items
    cdef size_t first_free  # item; those of a row that is passed are used again first, as they are in cache
    cdef Vector[u32] marks  # by gate: 1 + the last row at which it arrived
    cdef Vector[u32] recent  # gates without a seed, by a hash of their inputs

    def __init__(self, Circuit circuit, value):
        self.circuit, self.value = circuit, value
        self.page_is_live = np.zeros(len(value) // PAGE_ROWS + 1, np.uint8)
        self.items.resize(1)
        self.marks.resize(circuit.weights.size())
        self.recent.resize(RECENT_GATES)

    cdef run(
        self,
        const u32[::1] ptr,
        const u32[::1] heads,
        const u32[::1] sinks_at,
        const u32[::1] seed_rows,
        const u32[::1] seeds,
    ):
        cdef i64 seed, page, row
        cdef u32 gate, edge
        with nogil:
            for seed in range(len(seeds)):
                row = seed_rows[seed]
                self.value[row] = LISTED | self.prepend(seeds[seed], self.value[row] & ~LISTED)
                self.page_is_live[row // PAGE_ROWS] = True
            for page in range(len(self.page_is_live)):
                if not self.page_is_live[page]:
                    continue
                for row in range(page * PAGE_ROWS, min((page + 1) * PAGE_ROWS, len(sinks_at))):
                    gate = self.value[row]
                    if gate == 0:
                        continue
                    if gate & LISTED:
                        gate = self.merge(gate ^ LISTED, row + 1)
                        self.value[row] = gate
                    self.circuit.weights[gate] = self.circuit.weights[gate] + sinks_at[row]
                    for edge in range(ptr[row], ptr[row + 1]):
                        self.arrive(gate, heads[edge])

    cdef inline int arrive(self, u32 gate, u32 row) except -1 nogil:
        # To read fresh memory before writing it would fault twice, and interrupt every other thread.
        cdef u32 rest, there = self.value[row] if self.page_is_live[row // PAGE_ROWS] else 0
        if there == 0:
            self.value[row], self.page_is_live[row // PAGE_ROWS] = gate, True
        elif there != gate:
            rest = there ^ LISTED if there & LISTED else self.prepend(there, 0)
            if self.items[rest].given != gate:
                self.value[row] = LISTED | self.prepend(gate, rest)
        return 0

    cdef inline u32 prepend(self, u32 given, u32 rest) except 0 nogil:
        cdef size_t item = self.first_free
        if not item:
            self.items.push(Item(given, rest))
            return self.items.size() - 1
        self.first_free = self.items[item].next
        self.items[item] = Item(given, rest)
        return item

    cdef inline i64 merge(self, u32 first, u32 mark) except -1 nogil:
        """Returns a gate that is the OR of a list, and frees the list."""
        cdef size_t index, start = self.circuit.inputs.size()
        cdef u32 given, newest = 0, at = first, last = first
        cdef u64 key = 0
        cdef bint has_seed = False
        while at:
            given, last, at = self.items[at].given, at, self.items[at].next
            if newest < given < SEED:
                newest = given
        # Where a branch that changed a value meets one that did not, the newer gate contains the older.
        if self.circuit.ptr[newest + 1] - self.circuit.ptr[newest] <= FEW_INPUTS:
            for index in range(self.circuit.ptr[newest], self.circuit.ptr[newest + 1]):
                if self.circuit.inputs[index] < SEED:
                    self.marks[self.circuit.inputs[index]] = CONTAINED | mark
        at = first
        while at:
            given, at = self.items[at].given, self.items[at].next
            if given >= SEED:
                has_seed = True
            elif self.marks[given] & ~CONTAINED == mark:
                continue
            else:
                self.marks[given] = mark
            self.circuit.inputs.push(given)
            key += (<u64>given * 0x9E3779B1U >> 9) * (<u64>given + 1)  # a sum, so that their order does not matter
        self.items[last].next, self.first_free = self.first_free, first

        cdef size_t count = self.circuit.inputs.size() - start
        cdef u32 *twin = &self.recent[key % RECENT_GATES]
        if newest and count == 1:
            self.circuit.inputs.truncate(start)
            return newest
        if not has_seed:
            if self.has_just_the_marked(twin[0], count, mark):
                self.circuit.inputs.truncate(start)
                return twin[0]
            twin[0] = self.marks.size()
        self.marks.push(0)
        return end_gate(self.circuit)

    cdef inline bint has_just_the_marked(self, u32 gate, size_t count, u32 mark) noexcept nogil:
        cdef size_t index, start = self.circuit.ptr[gate], end = self.circuit.ptr[gate + 1]
        if end - start != count:
            return False
        for index in range(start, end):
            if self.marks[self.circuit.inputs[index]] != mark:
                return False
        return True
