from .graph import FlowGraph
from .kinds import settle_kinds
from .local import LocalFlows
from .memory_ssa import add_memory
from .naming import numbered

__all__ = ["FlowGraph", "LocalFlows", "add_memory", "numbered", "settle_kinds"]
