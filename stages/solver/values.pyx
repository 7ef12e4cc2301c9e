"""Value numbering within one part (Cocke and Schwartz, 1970), where the only operator is OR.

Rows are passed in topological order. A row with no seed, whose predecessors have one distinct value, copies it. Any
other row is a new gate. Value 0 is nothing. The part meets the rest of the graph at its *kept* rows: each is given a
name for the value that it has outside, or 0 if nothing is to pass it.
"""

cimport cython

from dyetrace.kernels.common.numbers cimport NONE, SEED, i64, u16, u32
from dyetrace.stages.solver.contract cimport FEW_INPUTS, Circuit, end_gate

import numpy as np


@cython.final
cdef class Values(Circuit):
    """The gates of some parts of a graph."""

    def __init__(self, parts):
        self.degree, self.predecessors, self.edge_ptr = parts.degree, parts.predecessors, parts.edge_ptr
        self.row_of, self.part_nodes = parts.row_of, parts.size
        self.of_row.resize(parts.size)
        self.clear()

    def flow(self, const i64[::1] parts, seeds, kept, u32[::1] arrived, sinks):
        """Numbers the values of these parts, and weighs each gate by its sinks. parts.py describes the arguments."""
        cdef const i64[::1] seed_ptr = seeds.ptr, kept_ptr = kept.ptr, sink_ptr = sinks.ptr
        cdef const u16[::1] seed_rows = seeds.rows, kept_rows = kept.rows
        cdef const u32[::1] bits = seeds.values, names = kept.values, sink_nodes = sinks.nodes
        cdef u32[::1] sink_gate = sinks.gate
        cdef i64 index, part, first, last, start, stop, at, first_sink = sinks.first
        cdef u32 gate, is_reached
        with nogil:
            for index in range(len(parts)):
                part = parts[index]
                first, last, start, stop = seed_ptr[part], seed_ptr[part + 1], kept_ptr[part], kept_ptr[part + 1]
                is_reached = first < last
                for at in range(start, stop):
                    is_reached |= names[at]
                if not is_reached:
                    continue
                self.number(
                    part,
                    seed_rows[first:last],
                    bits[first:last],
                    kept_rows[start:stop],
                    names[start:stop],
                    arrived[start:stop],
                )
                for at in range(sink_ptr[part], sink_ptr[part + 1]):
                    gate = self.of_row[self.row_of[sink_nodes[at] if len(sink_nodes) else first_sink + at]]
                    self.weights[gate] += 1
                    if len(sink_gate):
                        sink_gate[at] = gate

    def add_to(self, Circuit circuit):
        """Returns the circuit's gate for each of these. A name is such a gate already, and the others are added."""
        cdef u32[::1] place = np.zeros(self.gates.size(), np.uint32)
        cdef size_t gate, index
        cdef u32 given
        with nogil:
            for gate in range(1, self.gates.size()):
                place[gate] = self.gates[gate].name
                if not place[gate]:
                    for index in range(self.ptr[gate], self.ptr[gate + 1]):
                        given = self.inputs[index]
                        circuit.inputs.push(place[given] if given < SEED else given)
                    place[gate] = end_gate(circuit)
                circuit.weights[place[gate]] += self.weights[gate]
        return np.asarray(place)

    cdef int clear(self) except -1 nogil:
        self.ptr.truncate(2)
        self.inputs.clear()
        self.weights.truncate(1)
        self.gates.resize(1)
        return 0

    cdef int number(
        self,
        size_t part,
        const u16[::1] seed_rows,
        const u32[::1] seeds,
        const u16[::1] kept_rows,
        const u32[::1] names,
        u32[::1] arrived,
    ) except -1 nogil:
        """Both lists of rows ascend. `arrived` gets the value of each kept row, even where that does not pass."""
        cdef size_t first_row = part * self.part_nodes, index, first, end = self.edge_ptr[part], start
        cdef i64 row, rows = min(self.part_nodes, len(self.degree) - first_row)
        cdef i64 seed = 0, kept = 0, special = -1  # the next row that has a seed or is kept
        cdef u32 gate, newest, oldest, name
        cdef bint is_kept, is_new
        for row in range(rows):
            if special < row:
                special = seed_rows[seed] if seed < len(seed_rows) else rows
                if kept < len(kept_rows):
                    special = min(special, kept_rows[kept])
            first, end = end, end + self.degree[first_row + row]
            newest, oldest = 0, NONE  # less one, so that 0 is never the oldest
            for index in range(first, end):
                gate = self.of_row[self.predecessors[index]]
                newest, oldest = max(newest, gate), min(oldest, <u32>(gate - 1))
            if row != special and <u32>(oldest + 1) >= newest:
                self.of_row[row] = newest
                continue

            start = self.inputs.size()
            self.gather_inputs(row, newest, first, end)
            while seed < len(seed_rows) and seed_rows[seed] == row:
                self.inputs.push(seeds[seed])
                seed += 1
            is_kept = kept < len(kept_rows) and kept_rows[kept] == row
            name = names[kept] if is_kept else 0
            is_new = self.gates[newest].name != name if name else self.inputs.size() > start + (newest > 0)
            if is_new:
                self.gates.push(Gate(name=name, origin=row, mark=row))
                newest = end_gate(self)
            else:
                self.inputs.truncate(start)
            self.of_row[row] = 0 if is_kept and not name else newest
            if is_kept:
                arrived[kept] = newest
                kept += 1
        return 0

    cdef int gather_inputs(self, u32 row, u32 newest, size_t first, size_t end) except -1 nogil:
        """Pushes the distinct values of a row's predecessors, but for those that the newest is made of."""
        cdef size_t index
        cdef u32 gate
        self.gates[0].mark = row
        if self.ptr[newest + 1] - self.ptr[newest] <= FEW_INPUTS:
            for index in range(self.ptr[newest], self.ptr[newest + 1]):
                if self.inputs[index] < SEED:
                    self.gates[self.inputs[index]].mark = row
        for index in range(first, end):
            gate = self.of_row[self.predecessors[index]]
            if self.gates[gate].mark != row:
                self.gates[gate].mark = row
                self.inputs.push(gate)
        return 0


def look_up(u32[::1] places, const u32[::1] values):
    """`places[:] = values[places]`, with no copy."""
    cdef i64 at
    with nogil:
        for at in range(len(places)):
            places[at] = values[places[at]]
