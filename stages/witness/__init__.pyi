from .arcs import VIA
from .path_text import Place, Step, outline, path_text
from .places import places_of, site_names
from .printable import printable
from .tracer import Tracer, Witnesses
from .why import Explanation, explain

__all__ = [
    "VIA",
    "Explanation",
    "Place",
    "Step",
    "Tracer",
    "Witnesses",
    "explain",
    "outline",
    "path_text",
    "places_of",
    "printable",
    "site_names",
]
