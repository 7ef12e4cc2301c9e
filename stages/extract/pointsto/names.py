"""Memory in the program's own words: a variable and its field, or for the heap a way there, as `request->host`."""

import numpy as np

from dyetrace.kernels.common import I64

from .andersen import ANY, GLOBAL, STACK, WORDS
from .solution import PointsTo

_LONGEST_WAY = 3


def cell_names(points_to: PointsTo, chosen: I64) -> list[str]:
    cells, fields, holder = points_to.cells, points_to.constraints.field_names, _best_holders(points_to)

    def name(cell: int, depth: int) -> str:
        owner, field = int(cells["object"][cell]), fields[cells["field"][cell]]
        own = _object_name(points_to, owner)
        if owner == ANY:
            return f"any struct's {field}" if field else "memory that many pointers share"
        if own == "..." and depth:
            return ""
        if points_to.first_symbol <= owner < points_to.first_allocation or points_to.objects["kind"][owner] == STACK:
            return ".".join(filter(None, (own, field)))
        way = name(holder[owner], depth + 1) if holder[owner] and depth < _LONGEST_WAY else ""
        if depth and way.rpartition("->")[2] == field:  # one link stands for the whole list
            return way
        return "->".join(filter(None, (way, field))) if way or depth else f"{field} of {own}" if field else own

    return [name(cell, 0) or "a temporary" for cell in chosen.tolist()]


def _best_holders(points_to: PointsTo) -> I64:
    """For each object, a cell that points to it from another object, or 0.

    Fields and global variables come before local variables, and those before temporaries. Then fewer targets win.
    """
    (cell, held), kind = points_to.contents(), points_to.objects["kind"]
    owner, has_field = points_to.cells["object"], points_to.cells["field"] > WORDS
    merit = 2 * (kind == GLOBAL)
    is_named = np.array([name.isidentifier() for name in points_to.constraints.allocation_names], bool)
    merit[points_to.first_allocation : points_to.first_parameter] = is_named[points_to.allocation_row]
    merit = np.where(has_field & (kind[owner] != STACK), 2, np.maximum(merit[owner], has_field))
    order = np.lexsort((-np.bincount(cell)[cell], merit[cell]))
    order = order[(owner[cell[order]] != held[order]) & (owner[cell[order]] != ANY)]
    holder = np.zeros(len(kind), np.int64)
    holder[held[order]] = cell[order]
    return holder


def _object_name(points_to: PointsTo, number: int) -> str:
    number = points_to.objects["site"][number] or number
    if points_to.first_symbol <= number < points_to.first_allocation:
        name = points_to.symbols[number - points_to.first_symbol].written
        return name.rpartition(".")[2]  # a static local is function.name
    if points_to.first_allocation <= number < points_to.first_parameter:
        return points_to.constraints.allocation_names[points_to.allocation_row[number - points_to.first_allocation]]
    return "memory from outside"
