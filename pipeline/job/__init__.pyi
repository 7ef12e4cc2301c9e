from .file import load_job, validated
from .rule_files import load_rules
from .schema import Graph, Job, Query, Settings, read_options_of, source_root_of, where, where_in

__all__ = [
    "Graph",
    "Job",
    "Query",
    "Settings",
    "load_job",
    "load_rules",
    "read_options_of",
    "source_root_of",
    "validated",
    "where",
    "where_in",
]
