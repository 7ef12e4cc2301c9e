"""Turns one kind of path into plain reachability on an acyclic graph.

Each node has a row in a lower layer, which follows plain, summary and call edges. Where a path may take unmatched
returns, it has another in an upper layer, which follows plain, summary and return edges (Horwitz, Reps and Binkley,
"Interprocedural slicing using dependence graphs", TOPLAS 1990). A node is reached when its lower row is.

The textbook graph also steps from every upper row to its lower one. Here a return, a jump and a source enter both
layers instead. That reaches the same rows, and leaves most of them one predecessor, which a plan then contracts.
"""

from dataclasses import dataclass, field

import numpy as np

from dyetrace.kernels.common import CALL, JUMP, PLAIN, RETURN, U32, Graph
from dyetrace.stages.model import Cut, Direction, Paths

from .digraph import DROPPED, Bundle, Digraph, collapse, count_into, kinds_after, link, tails_of
from .summaries import Summaries


@dataclass(frozen=True)
class Schedule:
    dag: Digraph  # every edge leads to a later row
    lower: U32  # by node: the row where it starts as a source, and where it is reached as a sink
    upper: U32  # by node: a second row where it starts; empty unless paths may begin with returns
    nodes_at: U32  # by row: how many nodes have it as their lower row
    start: U32 = field(default_factory=lambda: np.empty(0, np.uint32))  # by node: where it starts instead, if not empty

    @property
    def source_layers(self) -> list[U32]:
        """Each has a row for every node, where that starts as a source."""
        return [self.start if len(self.start) else self.lower, *([self.upper] if len(self.upper) else [])]

    def between(self, nodes: int, first_source: int, first_sink: int) -> "Schedule":
        """For a graph whose node u stands here as the source `first_source + u`, and as the sink `first_sink + u`."""
        start, lower = (self.lower[first : first + nodes] for first in (first_source, first_sink))
        nodes_at = np.zeros(self.dag.rows, np.uint32)
        count_into(nodes_at, lower)
        return Schedule(self.dag, lower, lower[:0], nodes_at, start)


def schedule(graph: Graph, summaries: Summaries | None, cut: Cut, paths: Paths, direction: Direction) -> Schedule:
    nodes = graph.nodes
    dag, row = collapse(link(*_layers(graph, summaries, cut, paths, direction)))
    nodes_at = np.zeros(dag.rows, np.uint32)
    count_into(nodes_at, row[:nodes])
    upper = row[len(row) // 2 :][:nodes] if paths == "realizable" else row[:0]
    return Schedule(dag, row[:nodes], upper, nodes_at)


def _layers(
    graph: Graph, summaries: Summaries | None, cut: Cut, paths: Paths, direction: Direction
) -> tuple[int, list[Bundle]]:
    """The number of rows, and their edges. A layer has the nodes and then the hubs; the upper one comes second."""
    kind, tails, nodes = kinds_after(graph, cut), tails_of(graph), graph.nodes
    forward = direction == "forward"

    def directed(src: U32, dst: U32) -> Bundle:
        return (src, dst) if forward else (dst, src)

    def edges(chosen: np.ndarray) -> Bundle:
        return directed(tails[chosen], graph.col_idx[chosen])

    if paths == "any":
        return nodes, [edges(kind != DROPPED)]
    assert summaries is not None
    nodes += summaries.hubs
    level = [edges(kind == PLAIN), directed(summaries.src, summaries.dst)]
    if paths == "matched":
        return nodes, level
    calls, returns = edges(kind == (CALL if forward else RETURN)), edges(kind == (RETURN if forward else CALL))
    jumps = edges(kind == JUMP)
    if paths == "descending" and not len(jumps[0]):
        return nodes, [*level, calls]
    up = np.uint32(nodes)
    within_upper = [(src + up, dst + up) for src, dst in (*level, returns)]
    between = [(returns[0] + up, returns[1]), (jumps[0], jumps[1] + up)]
    return 2 * nodes, [*level, calls, jumps, *within_upper, *between]
