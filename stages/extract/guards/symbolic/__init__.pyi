from .bodies import Bodies, Body, Point, argument, argument_bits, variable_at
from .buffers import Buffer, buffer_at, longest_text
from .characters import CHARACTERS, CONFINED, EVERYTHING, FIRST_DECLARED, LeadsInside, by_origin, closed, mask_of
from .contracts import length_of, measured_text
from .facts import Facts
from .frames import Case, Frame, Frames, call_of, cases, is_loop_variable, symbol_under, term_at, writer_of
from .known import NEVER, Comparison, Fact, Known, compared_by, joined, ordered, ordered_pairs, tests_in
from .libc import BYTE_SWAPS, CASE_TABLES, CLASS_TABLE, plain_name
from .prover import Allowance, Prover, Search
from .relevance import OfNumbers, OfStrings
from .terms import ARITHMETIC, WIDEST, Term, Terms, base_of, is_mask, range_of, unwrapped
from .writes import FOLLOWED, RETAINED, TEXT, WRITTEN

__all__ = [
    "ARITHMETIC",
    "BYTE_SWAPS",
    "CASE_TABLES",
    "CHARACTERS",
    "CLASS_TABLE",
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
    "Case",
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
    "Terms",
    "argument",
    "argument_bits",
    "base_of",
    "buffer_at",
    "by_origin",
    "call_of",
    "cases",
    "closed",
    "compared_by",
    "is_loop_variable",
    "is_mask",
    "joined",
    "length_of",
    "longest_text",
    "mask_of",
    "measured_text",
    "ordered",
    "ordered_pairs",
    "plain_name",
    "range_of",
    "symbol_under",
    "term_at",
    "tests_in",
    "unwrapped",
    "variable_at",
    "writer_of",
]
