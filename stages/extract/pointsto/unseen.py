"""What code that the analysis cannot see is supposed to do. Each guess starts from the fixpoint of those before it.

A *root* is an instance that unseen code calls.
"""

import numpy as np

from dyetrace.kernels.common import I64, reachable
from dyetrace.stages.extract.ir import ranges, spread

from .andersen import ESCAPED, FUNCTION, HEAP, OUTSIDE, PRIVATE
from .calls import CallLinker
from .solution import PointsTo


def suppose_unseen_code(linker: CallLinker) -> None:
    _call_entries(linker)
    _set_exported_pointers(linker)
    _call_through_unknown_pointers(linker)
    _call_back(linker)
    _call_dead_code(linker)


def _call_entries(linker: CallLinker) -> None:
    """It calls `main`, or a library's exported functions, and what gives the global variables their first values."""
    exported, first_initializer = linker.points_to.instances.exported, linker.points_to.constraints.first_initializer
    _add_roots(linker, exported | (np.arange(len(exported)) >= first_initializer), OUTSIDE)


def _set_exported_pointers(linker: CallLinker) -> None:
    """A library's host sets the pointers in exported variables that the library reads, but never sets."""
    points_to, solver = linker.points_to, linker.points_to.solver
    if any(each.name == "main" for each in points_to.constraints.functions):
        return
    exported = points_to.first_symbol + np.flatnonzero([each.exported and each.size > 0 for each in points_to.symbols])
    table = solver.memory.cell_table()
    cells = np.flatnonzero(np.isin(table["object"], exported) & (table["points"] != 0))
    cells = cells[solver.sets.sizes(solver.read_set(cells)) == 0]
    if len(cells):
        # Without a spare object, it is the memory from outside that the cell's field may point to.
        hosts = np.array([solver.memory.part_in(cell, 1 + table["field"][cell]) for cell in cells], np.int64)
        points_to.objects["kind"][hosts] = OUTSIDE
        points_to.propagate(members=np.column_stack((solver.read_set(cells), points_to.start_of(hosts))))
        linker.settle()


def _call_through_unknown_pointers(linker: CallLinker) -> None:
    """A call through a pointer that comes from unseen code hands its arguments to that code.

    It may also go to an exported function that fits it and has no direct call, as after `dlsym`.
    """
    points_to, calls = linker.points_to, linker.points_to.without_callee()
    calls = calls[points_to.may_leave(calls)]
    if not len(calls):
        return
    shapes = points_to.constraints.calls.rows[points_to.call_row[calls]]
    arguments, _ = points_to.operands(shapes["first"], shapes["arguments"], points_to.caller[calls])
    points_to.propagate(_escaping(arguments))
    linker.settle()
    may_be_found = points_to.constraints.may_be_looked_up(points_to.call_row[calls])
    _add_roots(linker, may_be_found & ~_called_by(points_to, points_to.instances.links), OUTSIDE)


def _call_back(linker: CallLinker) -> None:
    """It calls each function whose address it may have, and which no call in the program uses."""
    points_to = linker.points_to
    used = points_to.reached[~points_to.spawns()[points_to.reached[:, 0]], 1]
    _add_roots(linker, _defining(points_to, _handed_out(points_to)) & ~_defining(points_to, used), OUTSIDE)


def _call_dead_code(linker: CallLinker) -> None:
    """A function that is still not reached is called with memory of its own.

    First come those that nothing names, then those that no call has reached, and last the cycles that are left.
    """
    points_to, function = linker.points_to, linker.points_to.instances.function
    is_taken = _marked(points_to, points_to.constraints.definitions)  # its address is
    _add_roots(linker, ~_called_by(points_to, points_to.instances.links) & ~is_taken, PRIVATE)
    _add_roots(linker, ~_called_by(points_to, points_to.links), PRIVATE)
    call, callee = points_to.links.T
    is_live = reachable(len(function), points_to.caller[call], callee, np.flatnonzero(points_to.is_root))
    _add_roots(linker, ~_marked(points_to, function[is_live]), PRIVATE)
    points_to.is_dead &= ~is_taken[function]  # a library function may have it, as `signal` does


def _add_roots(linker: CallLinker, is_chosen: np.ndarray, kind: int) -> None:
    """The parameters of the chosen functions point to memory of this kind. If it is OUTSIDE, their results escape."""
    points_to, function = linker.points_to, linker.points_to.instances.function
    roots = np.flatnonzero(is_chosen[function] & points_to.is_common() & ~points_to.is_root)
    if not len(roots):
        return
    points_to.is_root[roots], points_to.is_dead[roots] = True, kind == PRIVATE
    shapes = points_to.constraints.shapes[function[roots]]
    places, _ = ranges(shapes["first"], shapes["parameters"])
    points_to.objects["kind"][points_to.first_parameter + places] = kind
    parameters, _ = points_to.operands(shapes["first"], shapes["parameters"], roots)
    members = np.column_stack((parameters, points_to.start_of(points_to.first_parameter + places)))
    escaping = shapes["results"] * (kind == OUTSIDE)
    results, _ = points_to.operands(shapes["first"] + shapes["parameters"], escaping, roots)
    points_to.propagate(_escaping(results), members[points_to.constraints.operands[places] != 0])
    linker.settle()


def _handed_out(points_to: PointsTo) -> I64:
    """The symbols whose address unseen code may have: it was passed, or lies in a variable or an escaped object."""
    solver, objects = points_to.solver, points_to.objects
    holders = objects[solver.memory.cell_table()["object"]]
    exposed = np.flatnonzero((holders["kind"] != HEAP) | (holders["has_escaped"] != 0))
    held = points_to.object_of(points_to.members(np.append(solver.written_set(exposed), ESCAPED))[0])
    return np.append(held[objects["kind"][held] == FUNCTION] - points_to.first_symbol, points_to.reached[:, 1])


def _escaping(variables: I64) -> I64:
    return np.column_stack((variables, np.full(len(variables), ESCAPED)))


def _marked(points_to: PointsTo, functions: I64) -> np.ndarray:
    """By function: whether it is one of these."""
    return np.bincount(functions, minlength=len(points_to.constraints.functions)) > 0


def _called_by(points_to: PointsTo, links: I64) -> np.ndarray:
    return _marked(points_to, points_to.instances.function[links[:, 1]])


def _defining(points_to: PointsTo, symbols: I64) -> np.ndarray:
    places, _ = spread(points_to.constraints.definition_ptr, np.unique(symbols))
    return _marked(points_to, points_to.constraints.definitions[places])
