from .grammar import GrammarReference
from .languages import LanguagesReference
from .measures import ReferenceMeasure
from .paths import Reference

__all__ = ["GrammarReference", "LanguagesReference", "Reference", "ReferenceMeasure"]
