from .baselines import Baselines
from .build import BUILD
from .chop import chop_key
from .extract import EXTRACT, Program
from .grammar import labelled_graph
from .ingest import INGEST, GraphFiles, catalog_of
from .measure import MEASURE, measures_of
from .registry import STAGES
from .report import REPORT, QueryReport, merge_findings, program_warnings, results_of
from .require import inputs_of
from .schedule import SCHEDULE
from .selection import Selection, report_options
from .slice import SLICE
from .solve import SOLVE, Batches
from .tracing import explanation_of

__all__ = [
    "BUILD",
    "EXTRACT",
    "INGEST",
    "MEASURE",
    "REPORT",
    "SCHEDULE",
    "SLICE",
    "SOLVE",
    "STAGES",
    "Baselines",
    "Batches",
    "GraphFiles",
    "Program",
    "QueryReport",
    "Selection",
    "catalog_of",
    "chop_key",
    "explanation_of",
    "inputs_of",
    "labelled_graph",
    "measures_of",
    "merge_findings",
    "program_warnings",
    "report_options",
    "results_of",
]
