from .grammar import GrammarReference
from .measures import ReferenceMeasure
from .paths import Reference

__all__ = ["GrammarReference", "Reference", "ReferenceMeasure"]
