from .compiler import Clang, Unit, find_units
from .paths import relative_to

__all__ = ["Clang", "Unit", "find_units", "relative_to"]
