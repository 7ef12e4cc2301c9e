from .graph import FlowGraph
from .local import LocalFlows
from .memory_ssa import add_memory
from .naming import numbered
from .kinds import settle_kinds

__all__ = ["FlowGraph", "LocalFlows", "add_memory", "numbered", "settle_kinds"]
