from .base import EngineOptions, Executor, InProcess, RunFailure
from .choice import STALL_SECONDS, open_executor

__all__ = ["STALL_SECONDS", "EngineOptions", "Executor", "InProcess", "RunFailure", "open_executor"]
