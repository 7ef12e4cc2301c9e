from .files import write_table
from .streams import decoded, rollup_tables

__all__ = ["decoded", "rollup_tables", "write_table"]
