from .callgraph import resolve_calls
from .frames import Binding
from .places import Kind, Objects, Place, contains, overlap
from .shared import SharedMemory
from .summary import Interface, callees_first, summarize

__all__ = [
    "Binding",
    "Interface",
    "Kind",
    "Objects",
    "Place",
    "SharedMemory",
    "callees_first",
    "contains",
    "overlap",
    "resolve_calls",
    "summarize",
]
