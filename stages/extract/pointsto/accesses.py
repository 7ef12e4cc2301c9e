"""The cells that each load and store touches, once the points-to sets are known."""

import numpy as np

from .enclosed import enclosed_cells
from .solution import PointsTo, Touched


def find_touched(points_to: PointsTo) -> Touched:
    solver, accesses = points_to.solver, points_to.accesses
    cells = solver.touch(accesses)
    is_certain = (solver.sets.sizes(accesses["pointer"]) == 1) & (accesses["overwrites"] > 0)
    store, cell = cells[is_certain[cells[:, 0]]].T
    overwritten = solver.memory.overwritten(cell, accesses["overwrites"][store])
    overwritten[:, 0] = store[overwritten[:, 0]]
    cells = np.concatenate((cells, enclosed_cells(points_to)))
    is_void = accesses["puts_back"] != 0  # with several targets, it would only copy from each to the others
    is_void[overwritten[:, 0]] = False
    return Touched(cells[~is_void[cells[:, 0]]], overwritten, solver.memory.aliases())
