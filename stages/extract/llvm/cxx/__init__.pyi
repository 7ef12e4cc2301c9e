from .handles import summarized
from .runtime import UNWIND, Runtime

__all__ = ["UNWIND", "Runtime", "summarized"]
