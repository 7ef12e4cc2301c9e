"""The cells that each load and store touches, once the points-to sets are known."""

from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import I64, compiled, subroutine, wide
from dyetrace.stages.extract.ir import UNBOUNDED, Records

from .andersen import EXTRA, Problem, alias, touch
from .enclosed import enclosed_cells
from .sets import Tables, cell_at
from .targets import GLOBAL, HEAP, STACK


class Touched(NamedTuple):
    """Each is rows of two."""

    cells: I64  # (access, cell)
    overwritten: I64  # (store, cell): no byte of the cell keeps its content, if its object is a single one
    overlaps: I64  # (cell, cell), in both orders


def cells_of(problem: Problem, tables: Tables, accesses: Records, are_sure: bool = False) -> I64:
    found = np.zeros((tables.sets["size"][accesses["pointer"]].sum(), 2), np.int64)
    return found[: touch(problem, tables, accesses, are_sure, found)]


def find_touched(problem: Problem, tables: Tables, accesses: Records) -> Touched:
    cells = cells_of(problem, tables, accesses)
    overwritten, overlaps = _compare(problem, tables, accesses, cells)
    cells = np.concatenate((cells, enclosed_cells(problem, tables, accesses)))
    is_void = accesses["puts_back"] != 0  # with several targets, it would only copy from each to the others
    is_void[overwritten[:, 0]] = False
    return Touched(cells[~is_void[cells[:, 0]]], overwritten, overlaps)


def _compare(problem: Problem, tables: Tables, accesses: Records, cells: I64) -> tuple[I64, I64]:
    has_one_target = tables.sets["size"][accesses["pointer"]] == 1
    certain = cells[(has_one_target & (accesses["overwrites"] > 0))[cells[:, 0]] & (cells[:, 1] > 0)]
    all_cells = np.arange(1 + problem.fields, tables.counts["cells"][0])
    overwritten = _related(
        problem, tables, certain[:, 1].copy(), accesses["overwrites"][certain[:, 0]].astype(np.int64)
    )
    overlaps = _related(problem, tables, all_cells, np.zeros_like(all_cells))
    overwritten[:, 0], overlaps[:, 0] = certain[overwritten[:, 0], 0], all_cells[overlaps[:, 0]]
    return overwritten, overlaps


def _related(problem: Problem, tables: Tables, cells: I64, overwrites: I64) -> I64:
    """Rows of (index, other cell) for the cells that each of these overwrites, or with 0 bytes, overlaps."""
    found = np.zeros((_list_related(problem, tables, cells, overwrites, np.zeros((0, 2), np.int64)), 2), np.int64)
    _list_related(problem, tables, cells, overwrites, found)
    return found


@compiled
def _list_related(problem: Problem, tables: Tables, cells: I64, overwrites: I64, found: I64) -> int:
    count = 0
    for index in range(len(cells)):
        cell = cell_at(tables, cells[index])
        other = wide(problem.objects[cell.object].first_cell)
        while other:
            if (
                _covers(problem, tables, cells[index], overwrites[index], other)
                if overwrites[index]
                else alias(problem, tables, cells[index], other)
            ):
                if count < len(found):
                    found[count, 0], found[count, 1] = index, other
                count += 1
            other = wide(tables.cells[other, EXTRA])
    return count


@subroutine
def _covers(problem: Problem, tables: Tables, written: int, size: int, read: int) -> bool:
    """A new string hides the old one only from a reader that starts where it does."""
    new, old = cell_at(tables, written), cell_at(tables, read)
    if not new.exact or problem.objects[new.object].kind not in (GLOBAL, STACK, HEAP):
        return False
    if size == UNBOUNDED:
        return old.exact == 1 and old.start == new.start and old.end <= new.end
    return new.start <= old.start and (old.limit if old.stride else old.end) <= new.start + size
