from .entries import add_outside_callers, is_entry
from .library import Library
from .rules import EVERY_RULE, OPENS, STREAM, RuleFile, RuleSet, tag
from .shipped import SHIPPED, STANDARD_CXX, has_standard_model

__all__ = [
    "EVERY_RULE",
    "OPENS",
    "SHIPPED",
    "STANDARD_CXX",
    "STREAM",
    "Library",
    "RuleFile",
    "RuleSet",
    "add_outside_callers",
    "has_standard_model",
    "is_entry",
    "tag",
]
