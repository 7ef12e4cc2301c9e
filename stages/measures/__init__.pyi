from .evaluate import evaluate
from .measure import Measure, Measures, finish_measure, prepare_measure
from .options import Combine, Reduce, column_names
from .rollups import rollup

__all__ = [
    "Combine",
    "Measure",
    "Measures",
    "Reduce",
    "column_names",
    "evaluate",
    "finish_measure",
    "prepare_measure",
    "rollup",
]
