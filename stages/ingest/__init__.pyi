from .graph import ingest
from .select import Sinks, Sources, select_cut, select_sinks, select_sources

__all__ = ["Sinks", "Sources", "ingest", "select_cut", "select_sinks", "select_sources"]
