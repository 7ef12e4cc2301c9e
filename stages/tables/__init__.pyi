from .column_order import in_usual_order, refuse_other_order
from .limits import check_labels, check_nodes, require_room_to_number
from .python_tables import as_edge_table, as_table
from .reader import Reader
from .rows import Rows, filled, filtered, first
from .schemas import EDGES, RULES, Schema, locations_schema, tags_schema
from .stray_lines import refuse_arrows, refuse_titles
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
    "in_usual_order",
    "locations_schema",
    "refuse_arrows",
    "refuse_other_order",
    "refuse_titles",
    "require_room_to_number",
    "tags_schema",
]
