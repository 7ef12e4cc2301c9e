from .andersen import ANY, GLOBAL, OUTSIDE, STACK, TEXT, WORDS
from .constraints import FEW_TARGETS, Constraints, Rows
from .contexts import bindings
from .dispatch import add_dispatchers
from .names import cell_names
from .solution import PointsTo
from .solver import solve

__all__ = [
    "ANY",
    "FEW_TARGETS",
    "GLOBAL",
    "OUTSIDE",
    "STACK",
    "TEXT",
    "WORDS",
    "Constraints",
    "PointsTo",
    "Rows",
    "add_dispatchers",
    "bindings",
    "cell_names",
    "solve",
]
