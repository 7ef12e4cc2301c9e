from .module import Module, normalized_text
from .program import read_module

__all__ = ["Module", "normalized_text", "read_module"]
