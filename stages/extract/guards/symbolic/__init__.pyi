from .bodies import Bodies, Body, Point, argument, argument_bits, variable_at
from .buffers import Buffer, buffer_at, longest_text
from .characters import CHARACTERS, CONFINED, EVERYTHING, FIRST_DECLARED, LeadsInside, by_origin, closed, mask_of
from .contracts import length_of, measured_text
from .facts import Facts
from .frames import Frame, Frames, call_of, cases, is_loop_variable, term_at, writer_of
from .known import NEVER, Comparison, Fact, Known
from .libc import CASE_TABLES, plain_name
from .prover import Allowance, Prover, Search
from .relevance import OfNumbers, OfStrings
from .terms import ARITHMETIC, WIDEST, Term, unwrapped
from .writes import FOLLOWED, RETAINED, TEXT, WRITTEN

__all__ = [
    "ARITHMETIC",
    "CASE_TABLES",
    "CHARACTERS",
    "CONFINED",
    "EVERYTHING",
    "FIRST_DECLARED",
    "FOLLOWED",
    "NEVER",
    "RETAINED",
    "TEXT",
    "WIDEST",
    "WRITTEN",
    "Allowance",
    "Bodies",
    "Body",
    "Buffer",
    "Comparison",
    "Fact",
    "Facts",
    "Frame",
    "Frames",
    "Known",
    "LeadsInside",
    "OfNumbers",
    "OfStrings",
    "Point",
    "Prover",
    "Search",
    "Term",
    "argument",
    "argument_bits",
    "buffer_at",
    "by_origin",
    "call_of",
    "cases",
    "closed",
    "is_loop_variable",
    "length_of",
    "longest_text",
    "mask_of",
    "measured_text",
    "plain_name",
    "term_at",
    "unwrapped",
    "variable_at",
    "writer_of",
]
