from dyetrace.kernels.common import I64, U8, U32

from .arcs import Callees
from .search import Search

def unfold(search: Search, callees: Callees, routes: U32, starts: I64, ends: I64, most: int) -> tuple[U32, U8, I64]: ...
def earliest_alike(entries: U32, exits: U32) -> U32: ...
