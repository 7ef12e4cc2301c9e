"""What users touch, and what runs the stages: command line, jobs, store and Dask.

The names below are the Python interface. They load on first use, as workers and the command line need none of them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..stages.errors import InputError
    from .api import Prepared, Result, prepare, run
    from .job import Graph, Job, Query

__all__ = ["Graph", "InputError", "Job", "Prepared", "Query", "Result", "prepare", "run"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".api", __name__), name)


def __dir__() -> list[str]:
    return __all__
