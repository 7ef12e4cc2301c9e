from .build import build, layout_hash, resident_bytes
from .digraph import DROPPED, kinds_after, link, tails_of
from .schedule import Schedule, schedule
from .solve import BATCH_SOURCES, Answer, Solver
from .summaries import Derivation, Summaries
from .summarize import summarize

__all__ = [
    "BATCH_SOURCES",
    "DROPPED",
    "Answer",
    "Derivation",
    "Schedule",
    "Solver",
    "Summaries",
    "build",
    "kinds_after",
    "layout_hash",
    "link",
    "resident_bytes",
    "schedule",
    "summarize",
    "tails_of",
]
