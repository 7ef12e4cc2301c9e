from .edge_labels import known_label
from .graph import Ingested, ingest
from .select import Sinks, Sources, select_cut, select_sinks, select_sources

__all__ = [
    "Ingested",
    "Sinks",
    "Sources",
    "ingest",
    "known_label",
    "select_cut",
    "select_sinks",
    "select_sources",
]
