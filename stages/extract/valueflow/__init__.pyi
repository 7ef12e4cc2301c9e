from .flows import FunctionFlows
from .graph import FlowGraph
from .memory import Boundary
from .tables import Extracted, numbered

__all__ = ["Boundary", "Extracted", "FlowGraph", "FunctionFlows", "numbered"]
