from .file import load_job, parse_toml, validated
from .schema import Graph, Job, JobFile, Query, Settings, folder_of, where, where_in

__all__ = [
    "Graph",
    "Job",
    "JobFile",
    "Query",
    "Settings",
    "folder_of",
    "load_job",
    "parse_toml",
    "validated",
    "where",
    "where_in",
]
