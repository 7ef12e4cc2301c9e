"""The solver's storage: points-to sets, the subset edges between them, and numbers for targets and cells.

All of it lies in arrays of a fixed size. What finds no room sets `full`, and the caller starts again with more.
"""

from typing import Any, NamedTuple

import numpy as np

from dyetrace.kernels.common import I64, subroutine, wide
from dyetrace.stages.extract.ir import Records, ranges, record

from .targets import Cell, Target

_SCANNED = 8  # a set with more room than this has a hash table behind its members

_COUNTED = "pool", "edges", "targets", "cells", "objects", "front", "queued", "work", "limit", "full"
_COUNTS = np.dtype([(name, np.int64) for name in _COUNTED])
# A set's members are in order of arrival, and the first `done` have been passed on.
_SET = record("start size functions room done first_edge is_queued saturation")
_EDGE = record("superset next")


class Tables(NamedTuple):
    counts: Records
    sets: Records
    pool: np.ndarray
    queue: np.ndarray  # a ring of the sets that have members to pass on
    edges: Records
    targets: np.ndarray  # each row is a Target, the steps that it took to derive, and whether it is loose or stray
    target_slots: np.ndarray
    cells: np.ndarray  # each row is a Cell, the object's next cell, whether casts to it are believed, and its part
    cell_slots: np.ndarray


def empty_tables(variables: int, room: int) -> Tables:
    """`room` is for targets and for cells, and a power of two. Only the pages that are written take memory."""
    sets, counts = variables + 2 * room, np.zeros(1, _COUNTS)
    counts["edges"] = counts["cells"] = 1  # so that 0 ends a list
    rows, slots = np.zeros((2, room, 11), np.int32), np.zeros((2, 2 * room), np.int32)
    pool, edges = np.zeros(min(256 * room, 2**31 - 1), np.int32), np.zeros(32 * room, _EDGE)
    return Tables(
        counts, np.zeros(sets, _SET), pool, np.zeros(sets, np.int32), edges, rows[0], slots[0], rows[1], slots[1]
    )


def members_of(tables: Tables, variables: I64) -> tuple[I64, I64]:
    places, index = ranges(tables.sets["start"][variables], tables.sets["size"][variables])
    return tables.pool[places].astype(np.int64), index


@subroutine
def has(sets: Records, pool: np.ndarray, variable: int, member: int) -> bool:
    own = sets[variable]
    if own.room > _SCANNED:
        return pool[_slot(pool, wide(own.start), wide(own.room), member)] != 0
    index = wide(own.start)
    while index < own.start + own.size and pool[index] != member:
        index += 1
    return index < own.start + own.size


@subroutine
def insert(tables: Tables, variable: int, member: int) -> None:
    own, pool = tables.sets[variable], tables.pool
    if has(tables.sets, pool, variable, member) or (own.size == own.room and not _grow(tables, variable)):
        return
    pool[own.start + own.size] = member
    own.size += 1
    if own.room > _SCANNED:
        pool[_slot(pool, wide(own.start), wide(own.room), member)] = member + 1
    _enqueue(tables, variable)


@subroutine
def _enqueue(tables: Tables, variable: int) -> None:
    counts, own = tables.counts[0], tables.sets[variable]
    if not own.is_queued:
        own.is_queued = 1
        tables.queue[(counts.front + counts.queued) % len(tables.queue)] = variable
        counts.queued += 1


@subroutine
def add_edge(tables: Tables, subset: int, superset: int) -> None:
    own, counts = tables.sets[subset], tables.counts[0]
    counts.full |= counts.edges == len(tables.edges)
    if not counts.full:
        edge = tables.edges[counts.edges]
        edge.superset, edge.next, own.first_edge = superset, own.first_edge, counts.edges
        counts.edges += 1


@subroutine
def include_later(tables: Tables, subset: int, superset: int) -> None:
    """Adds an edge, and has the subset pass on all its members again. Only for a set that has no uses."""
    add_edge(tables, subset, superset)
    tables.sets[subset].done = 0
    _enqueue(tables, subset)


@subroutine
def _slot(pool: np.ndarray, start: int, room: int, member: int) -> int:
    slot = (member * 0x9E3779B1 >> 12) & (2 * room - 1)
    while pool[start + room + slot] and pool[start + room + slot] != member + 1:
        slot = (slot + 1) & (2 * room - 1)
    return start + room + slot


@subroutine
def _grow(tables: Tables, variable: int) -> bool:
    own, counts, pool = tables.sets[variable], tables.counts[0], tables.pool
    start, room = wide(counts.pool), max(2 * own.room, 2)
    end = start + (room if room <= _SCANNED else 3 * room)
    if end > len(pool):
        counts.full = 1
        return False
    for index in range(own.size):
        member = pool[start + index] = pool[own.start + index]
        if room > _SCANNED:
            pool[_slot(pool, start, wide(room), wide(member))] = member + 1
    own.start, own.room, counts.pool = start, room, end
    return True


@subroutine
def number_of(rows: np.ndarray, slots: np.ndarray, count: int, row: Any) -> int:
    """The number of a target or cell. A new one gets `count`, for which there must be room."""
    mixed = 0
    for value in row:
        mixed = (mixed + value) * 0x2545F4914F6CDD1D
    slot = (mixed >> 32) & (len(slots) - 1)
    while slots[slot]:
        equal = True
        for column in range(len(row)):
            equal &= rows[slots[slot] - 1, column] == row[column]
        if equal:
            return slots[slot] - 1
        slot = (slot + 1) & (len(slots) - 1)
    slots[slot] = count + 1
    for column in range(len(row)):
        rows[count, column] = row[column]
    return count


@subroutine
def target_at(tables: Tables, number: int) -> Target:
    r = tables.targets[number]
    return Target(wide(r[0]), wide(r[1]), wide(r[2]), wide(r[3]), wide(r[4]), wide(r[5]), wide(r[6]), wide(r[7]))


@subroutine
def cell_at(tables: Tables, number: int) -> Cell:
    r = tables.cells[number]
    return Cell(wide(r[0]), wide(r[1]), wide(r[2]), wide(r[3]), wide(r[4]), wide(r[5]), wide(r[6]), wide(r[7]))
