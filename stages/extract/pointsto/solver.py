"""Finds the points-to sets and the call graph of a whole program, with the first effort that is enough."""

from collections.abc import Callable

import numpy as np

from dyetrace.stages.extract.ir import Program, Symbol

from .accesses import find_touched
from .calls import CallLinker
from .constraints import Constraints
from .contexts import instantiate
from .efforts import Effort, OverBudget, first_effort, most_values
from .solution import PointsTo
from .unseen import suppose_unseen_code


def solve(program: Program, is_plain: Callable[[Symbol], bool], first: Effort | None = None) -> PointsTo:
    """Only a function that `is_plain` is linked to the indirect calls that reach it. Others are just listed."""
    constraints, effort = Constraints(program), first or first_effort()
    is_library = "main" not in program.exported
    public = {each for symbol in program.exported.values() for each in symbol.definitions if each.is_shown}
    exported = np.array([each in public and (is_library or each.name == "main") for each in constraints.functions])
    while True:
        try:
            return _attempt(constraints, exported, is_plain, effort)
        except OverBudget as over:
            effort = over.effort


def _attempt(
    constraints: Constraints, exported: np.ndarray, is_plain: Callable[[Symbol], bool], effort: Effort
) -> PointsTo:
    instances = instantiate(constraints, exported, most_values(effort, constraints.shapes["values"].sum()))
    points_to = PointsTo(constraints, instances, effort)
    suppose_unseen_code(CallLinker(points_to, is_plain))
    points_to.believe_casts()  # data follows them under every effort
    points_to.touched = find_touched(points_to)
    points_to.check_room()
    points_to.cells = points_to.solver.memory.cell_table()
    return points_to
