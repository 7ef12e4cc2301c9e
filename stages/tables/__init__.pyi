from .column_order import refuse_index_between, refuse_other_order
from .edge_files import read_edge_files
from .limits import check_labels, check_nodes, require_room_to_number
from .python_tables import as_edge_table, as_table
from .reader import Reader
from .rows import Rows, filled, filtered, first, joined
from .schemas import EDGES, RULES, Schema, locations_schema, tags_schema
from .stray_lines import refuse_doubtful_headers, refuse_titles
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
    "filled",
    "filtered",
    "first",
    "joined",
    "locations_schema",
    "read_edge_files",
    "refuse_doubtful_headers",
    "refuse_index_between",
    "refuse_other_order",
    "refuse_titles",
    "require_room_to_number",
    "tags_schema",
]
