"""Value numbering within one part (Cocke and Schwartz, 1970), where the only operator is OR.

Rows are passed in topological order. A row with no seed, whose predecessors have one distinct value, copies it. Any
other row is a new gate. Value 0 is nothing. The part meets the rest of the graph at its *kept* rows: each is given a
name for the value that it has outside, or 0 if nothing is to pass it.
"""

from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import NONE, SEED, U16, U32, subroutine, wide

from .contract import FEW_INPUTS
from .parts import Part


class Marks(NamedTuple):
    """Some rows of a part, ascending, with a value for each."""

    rows: U16
    values: U32


class Gates(NamedTuple):
    """Gate g is the OR of inputs[ptr[g]:ptr[g + 1]], which are earlier gates and seeds, and of what it is named for."""

    ptr: U32
    inputs: U32
    name: U32  # that of its kept row, or 0


class Values(NamedTuple):
    gates: Gates
    origin: U32  # by gate: its first row
    of_row: U32
    arrived: U32  # by kept row: its value, even where that does not pass


@subroutine
def number_values(part: Part, seeds: Marks, kept: Marks, values: Values, gates: int, marks: U32) -> int:
    """Adds to the `gates` that `values` has, of which the first is nothing. Returns their new number."""
    degree, predecessors = part.degree, part.predecessors
    (ptr, inputs, name), origin, value, arrived = values
    ptr[0] = ptr[1] = name[0] = 0
    edge, seed, keep, marked_row = np.uint32(0), 0, 0, -1
    for row in range(len(degree)):
        if marked_row < row:
            marked_row = wide(seeds.rows[seed]) if seed < len(seeds.rows) else len(degree)
            if keep < len(kept.rows) and kept.rows[keep] < marked_row:
                marked_row = wide(kept.rows[keep])
        first, edge = edge, np.uint32(edge + degree[row])
        newest, oldest = np.uint32(0), np.uint32(NONE)  # less one, so that 0 is never the oldest
        for index in range(first, edge):
            gate = value[predecessors[index]]
            newest, oldest = max(newest, gate), min(oldest, np.uint32(gate - 1))
        if row != marked_row and oldest + 1 >= newest:
            value[row] = newest
            continue

        # Where a branch that changed a value meets one that did not, the newer gate contains the older.
        marks[0] = row
        if ptr[newest + 1] - ptr[newest] <= FEW_INPUTS:
            for index in range(ptr[newest], ptr[newest + 1]):
                if inputs[index] < SEED:
                    marks[inputs[index]] = row
        end = wide(ptr[gates])
        for index in range(first, edge):
            gate = value[predecessors[index]]
            if marks[gate] != row:
                marks[gate], inputs[end] = row, gate
                end += 1
        while seed < len(seeds.rows) and seeds.rows[seed] == row:
            inputs[end] = seeds.values[seed]
            seed, end = seed + 1, end + 1
        is_kept = keep < len(kept.rows) and kept.rows[keep] == row
        given = kept.values[keep] if is_kept else np.uint32(0)
        if name[newest] != given if given else end > ptr[gates] + (newest > 0):
            ptr[gates + 1], name[gates], origin[gates], marks[gates] = end, given, row, row
            newest, gates = np.uint32(gates), gates + 1
        value[row] = 0 if is_kept and not given else newest
        if is_kept:
            arrived[keep] = newest
            keep += 1
    return gates
