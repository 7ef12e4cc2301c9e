from .arrays import I64, U8, U32, U64, compiled, subroutine, untouched_zeros, wide
from .blueprint import Blueprint, blank_graph, draw_blueprint, facts_by_block
from .codes import CALL, GROUP, JUMP, NONE, PLAIN, RETURN, SEED
from .csr import MAX_EDGES, MAX_LABELS, MAX_NODES, Edges, Graph, Rules
from .edge_sort import columns, distinct, pack_ends, pointers, take
from .errors import USE_CPU, DeviceError, DeviceMemoryError
from .fold import IDENTITY, Fold, reached_runs
from .fractions import Progress, progress, progress_part, reporting_to
from .memory import Limit, MemoryRefusal, limit_from_now, memory_left, require_memory, within_limit

__all__ = [
    "CALL",
    "GROUP",
    "I64",
    "IDENTITY",
    "JUMP",
    "MAX_EDGES",
    "MAX_LABELS",
    "MAX_NODES",
    "NONE",
    "PLAIN",
    "RETURN",
    "SEED",
    "U8",
    "U32",
    "U64",
    "USE_CPU",
    "Blueprint",
    "DeviceError",
    "DeviceMemoryError",
    "Edges",
    "Fold",
    "Graph",
    "Limit",
    "MemoryRefusal",
    "Progress",
    "Rules",
    "blank_graph",
    "columns",
    "compiled",
    "distinct",
    "draw_blueprint",
    "facts_by_block",
    "limit_from_now",
    "memory_left",
    "pack_ends",
    "pointers",
    "progress",
    "progress_part",
    "reached_runs",
    "reporting_to",
    "require_memory",
    "subroutine",
    "take",
    "untouched_zeros",
    "wide",
    "within_limit",
]
