from .constraints import Constraints, Rows
from .contexts import bindings
from .dispatch import add_dispatchers
from .solver import PointsTo, solve
from .targets import ANY, GLOBAL, OUTSIDE, STACK, WORDS

__all__ = [
    "ANY",
    "GLOBAL",
    "OUTSIDE",
    "STACK",
    "WORDS",
    "Constraints",
    "PointsTo",
    "Rows",
    "add_dispatchers",
    "bindings",
    "solve",
]
