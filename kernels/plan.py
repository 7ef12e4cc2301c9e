"""What an engine is given for one batch of sources, and what it gives back."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .common import U32, U64

if TYPE_CHECKING:
    from .common import Fold

PAIRS_PER_PIECE = 1 << 22
SLICE_LANES = 1024  # what a RowVisitor sees at a time, on every engine

# Takes a slice's first lane, a matrix of its bits whose row 0 is zero, and the row of that matrix for each row that
# was asked for. Equal rows mostly share one. Several threads call it at once, and each reuses its matrix.
RowVisitor = Callable[[int, U64, U32], None]


@dataclass(frozen=True)
class Plan:
    """A circuit of OR gates over rows of bits, with a lane of every row for each source.

    Row r is the OR of inputs[ptr[r]:ptr[r + 1]]. An input is an earlier row, or SEED | lane: that one bit. Row 0 has
    no inputs, and stands for all that no source reaches.
    """

    lanes: int
    ptr: U32
    inputs: U32
    weights: U32  # by row: how many sinks it stands for

    @property
    def rows(self) -> int:
        return len(self.ptr) - 1


class Outlook(NamedTuple):
    """What is known of a query before it is planned."""

    edges: int  # of the graph, which stand for a plan's inputs
    lanes: int
    folded: int = 0  # the values in its requests' `folds`
    operators: tuple[int, ...] = ()  # of those


@dataclass(frozen=True)
class Request:
    """The reductions to run besides the counts."""

    sink_rows: U32  # by sink; needed only for folds and pairs
    hits: bool = False
    folds: Sequence["Fold"] = ()
    emit_pairs: Callable[[U32], None] | None = None  # takes the sinks of lane after lane, in pieces
    row_folds: Sequence["Fold"] = ()  # whose values are by row, and whose operator is ADD_U64 or MAX_U32


@dataclass(frozen=True)
class Totals:
    counts: U32  # by lane: the weight of the rows that it reaches
    hits: U32 | None  # by row: how many lanes reach it
    folds: tuple[np.ndarray, ...]  # by lane
    row_folds: tuple[np.ndarray, ...] = ()


def pair_pieces(counts: U32, most_lanes: int, most_pairs: int) -> Iterator[tuple[int, int]]:
    """Ranges of lanes that have pairs: no more than `most_pairs` of them, unless one lane does."""
    before = np.concatenate(([0], np.cumsum(counts, dtype=np.int64)))
    first = 0
    while before[first] < before[-1]:
        fitting = int(np.searchsorted(before, before[first] + most_pairs, side="right")) - 1
        last = min(max(fitting, first + 1), first + most_lanes)
        if before[last] > before[first]:
            yield first, last
        first = last
