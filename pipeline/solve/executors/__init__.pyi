from .base import Executor, InProcess, RunFailure
from .choice import STALL_SECONDS, open_executor
from .worker import EngineOptions, Worker

__all__ = ["STALL_SECONDS", "EngineOptions", "Executor", "InProcess", "RunFailure", "Worker", "open_executor"]
