from .library import Library
from .rules import EVERY_RULE, SHIPPED, RuleFile, RuleSet, tag

__all__ = ["EVERY_RULE", "SHIPPED", "Library", "RuleFile", "RuleSet", "tag"]
