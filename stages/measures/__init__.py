"""Measures, which rank sources by what they reach, and rollups, which total the sinks by a column.

The names below load on first use, so that `options` and `syntax` can be imported without NumPy or Arrow.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .measure import Measure, finish_measure, prepare_measure
    from .rollups import rollup

__all__ = ["Measure", "finish_measure", "prepare_measure", "rollup"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(".rollups" if name == "rollup" else ".measure", __name__), name)
