from .flows import FunctionFlows
from .graph import FlowGraph
from .memory import Boundary
from .tables import Extracted, to_tables

__all__ = ["Boundary", "Extracted", "FlowGraph", "FunctionFlows", "to_tables"]
