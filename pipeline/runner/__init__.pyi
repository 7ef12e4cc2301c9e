from .jobs import JobRun, Runner

__all__ = ["JobRun", "Runner"]
