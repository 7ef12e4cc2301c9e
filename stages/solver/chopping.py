"""The *chop* of a query (Jackson and Rollins, FSE 1994): the part of the graph between its sources and its sinks.

Calls and returns are not matched in finding it, so it has every path from a source to a sink, with all its callees.
"""

from dataclasses import dataclass, replace

import numpy as np

from dyetrace.kernels.common import CALL, RETURN, U8, U32, Graph, pointers
from dyetrace.stages.model import Between, Cut

from .cycles import components
from .digraph import DROPPED, kinds_after, link, tails_of
from .inlining import inlined_kinds
from .sharing import reserve

BYTES_PER_NODE, BYTES_PER_EDGE = 32, 48
# Inlining makes witnesses worse: an inlined call counts as all its steps, so they prefer other calls, however long.
FEWEST_CROSSINGS_TO_INLINE = 350_000


@dataclass(frozen=True)
class Chop:
    """Has all the sources and sinks, even those that are on no path. The query's cut is already made."""

    origin: U32  # by node: its number in the whole graph; ascending
    graph: Graph  # if it is large, calls and returns that need no matching are plain in it
    kind: U8  # by edge, as the whole graph has it
    between: Between

    def own(self, nodes: U32) -> U32:
        """Translates sources or sinks."""
        return np.searchsorted(self.origin, nodes).astype(np.uint32)

    def without(self, barriers: U32) -> "Chop":
        """The chop that is left if these nodes of the whole graph are barriers too."""
        cut = Cut(barriers=np.flatnonzero(np.isin(self.origin, barriers)).astype(np.uint32))
        ends = replace(self.between, sources=self.own(self.between.sources), sinks=self.own(self.between.sinks))
        part = chop(replace(self.graph, kind=self.kind), cut, ends)
        return replace(part, origin=self.origin[part.origin], between=self.between)


def chop(graph: Graph, cut: Cut, between: Between) -> Chop:
    ends = between.sources, between.sinks
    origin, edges, tails = _on_paths(graph, cut, *(ends if between.direction == "forward" else ends[::-1]))
    number = np.empty(graph.nodes, np.uint32)
    number[origin] = np.arange(len(origin), dtype=np.uint32)
    columns = number[graph.col_idx[edges]], graph.kind[edges], graph.site[edges], np.zeros(len(edges), np.uint32)
    part = Graph(pointers(number[tails], len(origin)), *columns)
    crossings = np.count_nonzero((part.kind == CALL) | (part.kind == RETURN))
    inlines = between.paths == "realizable" and crossings >= FEWEST_CROSSINGS_TO_INLINE
    inlined = replace(part, kind=inlined_kinds(part, number[between.sinks])) if inlines else part
    return Chop(origin, inlined, part.kind, between)


def _on_paths(graph: Graph, cut: Cut, firsts: U32, lasts: U32) -> tuple[U32, np.ndarray, U32]:
    """The nodes, the edges, and their tails. They are the SCC of one more node, which leads from lasts to firsts."""
    ends = np.union1d(firsts, lasts)
    if not (len(firsts) and len(lasts)):
        return ends, ends[:0], ends[:0]
    reserve(BYTES_PER_NODE * graph.nodes + BYTES_PER_EDGE * len(graph.col_idx), f"a chop of {graph.nodes:,} nodes")
    tails, heads, is_kept = tails_of(graph), graph.col_idx, kinds_after(graph, cut) != DROPPED
    closing = (lasts, np.full_like(lasts, graph.nodes)), (np.full_like(firsts, graph.nodes), firsts)
    closed = link(graph.nodes + 1, [(tails[is_kept], heads[is_kept]), *closing], 1)
    component = components(closed.ptr, closed.heads).of_row
    is_inside = component[:-1] == component[-1]
    edges = np.flatnonzero(is_kept & is_inside[tails] & is_inside[heads])
    is_inside[ends] = True
    return np.flatnonzero(is_inside).astype(np.uint32), edges, tails[edges]
