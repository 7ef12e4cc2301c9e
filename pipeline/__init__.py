"""What users touch, and what runs the stages: command line, jobs, store and Dask.

The names below are the Python interface. They load on first use, as workers and the command line need none of them.
"""

from importlib import import_module

TYPE_CHECKING = False  # `typing` is slow to import, and the command cannot yet answer Ctrl-C
if TYPE_CHECKING:
    from typing import Any

    from dyetrace.stages.model import InputError

    from .api import Prepared, prepare, run
    from .finished import Result
    from .job import Graph, Job, Query

__all__ = ["Graph", "InputError", "Job", "Prepared", "Query", "Result", "prepare", "run"]


def __getattr__(name: str) -> "Any":
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".api", __name__), name)


def __dir__() -> list[str]:
    return __all__
