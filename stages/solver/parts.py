"""The parts of a graph, each of which fits in a core's cache, and the records that passes over them take.

A part is a range of nodes. Its *inner* edges are the plain ones that stay in that range. Every other edge *crosses*,
and its ends are *ports*. Any ranges are sound. Rule tables number their nodes by procedure and block, so ranges of one
size leave few plain edges to cross.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dyetrace.kernels.common import I64, U8, U16, U32, Graph, gather, where_true

from .digraph import Bundle


@dataclass(frozen=True)
class Parts:
    """The inner edges of each part, as an acyclic graph of rows in topological order, numbered within the part.

    A part has as many rows as nodes, and as much room for edges as it had in the CSR. What it does not need is zero.
    """

    size: int  # nodes of a part
    row_of: U16  # by node
    degree: U16  # by row: how many predecessors it has
    predecessors: U16  # of row after row
    edge_ptr: U32  # by part

    @classmethod
    def blank(cls, graph: Graph, size: int) -> "Parts":
        row_of, degree, predecessors = (np.zeros(n, np.uint16) for n in (graph.nodes, graph.nodes, len(graph.col_idx)))
        return cls(size, row_of, degree, predecessors, np.append(graph.row_ptr[:-1:size], graph.row_ptr[-1]))

    def __len__(self) -> int:
        return len(self.edge_ptr) - 1


class Sizes(NamedTuple):
    """What each part adds to the skeleton."""

    kept: U32
    rows: U32
    plain: U32  # edges between its rows, and plain edges that leave it
    others: U32  # the calls, returns and jumps that leave it


class Crossing(NamedTuple):
    """The calls, returns and jumps."""

    tails: U32
    heads: U32
    kind: U8
    site: U32

    def of_kind(self, kind: int) -> Bundle:
        places = where_true(self.kind == kind)
        return gather(self.tails, places), gather(self.heads, places)


class Marks(NamedTuple):
    """Part p has the rows rows[ptr[p]:ptr[p + 1]], ascending, with a value for each."""

    ptr: I64
    rows: U16
    values: U32


class Sinks(NamedTuple):
    """Part p has the sinks from ptr[p] to ptr[p + 1]. Sink s is nodes[s], or `first + s` if none is listed."""

    ptr: I64
    nodes: U32
    first: int
    gate: U32  # by sink, to be filled in; empty if that is not wanted
