from .configuration import CONFIGURATION, OWN_PATH_TAG, STANDARD_INPUT, names_configuration
from .entries import add_outside_callers, is_entry
from .formats import NUMERIC, conversions, is_escaped, scanned_strings
from .library import Binding, Library
from .operands import Operand
from .rules import EVERY_RULE, OPENS, STREAM, Model, RuleFile, RuleSet, tag
from .shipped import SHIPPED, STANDARD_CXX, has_standard_model
from .unknown import filled_positions

__all__ = [
    "CONFIGURATION",
    "EVERY_RULE",
    "NUMERIC",
    "OPENS",
    "OWN_PATH_TAG",
    "SHIPPED",
    "STANDARD_CXX",
    "STANDARD_INPUT",
    "STREAM",
    "Binding",
    "Library",
    "Model",
    "Operand",
    "RuleFile",
    "RuleSet",
    "add_outside_callers",
    "conversions",
    "filled_positions",
    "has_standard_model",
    "is_entry",
    "is_escaped",
    "names_configuration",
    "scanned_strings",
    "tag",
]
