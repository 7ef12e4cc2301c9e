from .entries import add_outside_callers, is_entry
from .library import Library
from .rules import EVERY_RULE, OPENS, SHIPPED, STREAM, RuleFile, RuleSet, tag

__all__ = [
    "EVERY_RULE",
    "OPENS",
    "SHIPPED",
    "STREAM",
    "Library",
    "RuleFile",
    "RuleSet",
    "add_outside_callers",
    "is_entry",
    "tag",
]
