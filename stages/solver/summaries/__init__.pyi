from .edges import Derivation, Summaries
from .summarize import summarize

__all__ = ["Derivation", "Summaries", "summarize"]
