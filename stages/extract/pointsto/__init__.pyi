from .andersen import ANY, GLOBAL, NO_FIELD, OUTSIDE, STACK, WORDS
from .constraints import FEW_TARGETS, UNKNOWN_VALUE, Constraints, Rows
from .contexts import bindings
from .dispatch import add_dispatchers
from .hints import guess_targets
from .names import cell_names
from .receivers import with_unknown_class
from .solution import PointsTo
from .solver import solve

__all__ = [
    "ANY",
    "FEW_TARGETS",
    "GLOBAL",
    "NO_FIELD",
    "OUTSIDE",
    "STACK",
    "UNKNOWN_VALUE",
    "WORDS",
    "Constraints",
    "PointsTo",
    "Rows",
    "add_dispatchers",
    "bindings",
    "cell_names",
    "guess_targets",
    "solve",
    "with_unknown_class",
]
