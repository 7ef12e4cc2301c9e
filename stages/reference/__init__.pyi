from .measures import ReferenceMeasure
from .paths import Reference

__all__ = ["Reference", "ReferenceMeasure"]
