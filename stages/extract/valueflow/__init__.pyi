from .graph import FlowGraph
from .local import LocalFlows
from .memory_ssa import add_memory
from .naming import numbered
from .streams import settle_streams

__all__ = ["FlowGraph", "LocalFlows", "add_memory", "numbered", "settle_streams"]
