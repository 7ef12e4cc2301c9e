from .edges import Derivation, Summaries
from .hubs import SLICE_WORDS, Joined, Masks, join_slice, join_slices
from .summarize import summarize

__all__ = ["SLICE_WORDS", "Derivation", "Joined", "Masks", "Summaries", "join_slice", "join_slices", "summarize"]
