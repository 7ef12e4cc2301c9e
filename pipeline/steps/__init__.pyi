from .build import BUILD
from .extract import EXTRACT
from .grammar import labelled_graph
from .ingest import INGEST, GraphFiles, catalog_of
from .registry import STAGES
from .report import QueryReport, labelled_tracer, merge_findings, results_of
from .schedule import SCHEDULE
from .selection import Selection, report_options
from .solve import SOLVE, Batches
from .summarize import summaries_of

__all__ = [
    "BUILD",
    "EXTRACT",
    "INGEST",
    "SCHEDULE",
    "SOLVE",
    "STAGES",
    "Batches",
    "GraphFiles",
    "QueryReport",
    "Selection",
    "catalog_of",
    "labelled_graph",
    "labelled_tracer",
    "merge_findings",
    "report_options",
    "results_of",
    "summaries_of",
]
