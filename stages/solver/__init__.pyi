from .build import build, layout_hash, resident_bytes
from .chopping import Chop, chop
from .digraph import DROPPED, group, kinds_after, link, tails_of
from .intersection import common_pairs
from .passes import reached_from
from .schedule import Schedule, schedule
from .skeleton import Skeleton, shrink
from .slicing import slice_of
from .solve import BATCH_SOURCES, Answer, Solver
from .summaries import Derivation, Summaries, summarize

__all__ = [
    "BATCH_SOURCES",
    "DROPPED",
    "Answer",
    "Chop",
    "Derivation",
    "Schedule",
    "Skeleton",
    "Solver",
    "Summaries",
    "build",
    "chop",
    "common_pairs",
    "group",
    "kinds_after",
    "layout_hash",
    "link",
    "reached_from",
    "resident_bytes",
    "schedule",
    "shrink",
    "slice_of",
    "summarize",
    "tails_of",
]
