from .limits import check_labels, check_nodes
from .python_tables import as_edge_table, as_table
from .reader import Reader
from .rows import Rows, first
from .schemas import EDGES, RULES, Schema, locations_schema, tags_schema
from .stray_lines import refuse_arrows, warn_of_titles
from .values import NOT_A_NUMBER

__all__ = [
    "EDGES",
    "NOT_A_NUMBER",
    "RULES",
    "Reader",
    "Rows",
    "Schema",
    "as_edge_table",
    "as_table",
    "check_labels",
    "check_nodes",
    "first",
    "locations_schema",
    "refuse_arrows",
    "tags_schema",
    "warn_of_titles",
]
