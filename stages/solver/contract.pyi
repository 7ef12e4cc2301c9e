from dyetrace.kernels.common import U32
from dyetrace.kernels.plan import Plan

from .digraph import Digraph

class Circuit:
    def contract(self, dag: Digraph, seed_rows: U32, seeds: U32, sinks_at: U32) -> U32: ...
    def to_plan(self, lanes: int) -> tuple[Plan, U32]: ...
