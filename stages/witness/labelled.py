"""Witnesses under a grammar: traced in the product, and then told as the edges of the input."""

from dataclasses import dataclass

import numpy as np

from dyetrace.kernels.common import CALL, NONE, PLAIN, RETURN, U32, Edges, Graph, pack_ends
from dyetrace.stages.grammar import Origins
from dyetrace.stages.model import Cut, Direction, Seeds
from dyetrace.stages.solver import Summaries, tails_of

from .arcs import START, SUMMARY
from .tracer import MAX_STEPS, Tracer, Witnesses

MOVES_PER_STEP = 8  # allowed in the product for each step that is shown, as empty moves are not


@dataclass(frozen=True)
class LabelledWitnesses(Witnesses):
    """Each step is a start, one edge, or a part that stays folded. `site` holds an edge's index."""

    label: U32  # NONE unless the step is an edge
    against: np.ndarray  # whether the step goes from its edge's head to its tail


class LabelledTracer:
    """As Tracer, in the nodes of the input, which has these `edges`. `graph` is the product."""

    def __init__(
        self, edges: Edges, graph: Graph, origins: Origins, summaries: Summaries | None, direction: Direction
    ) -> None:
        self.edges, self.graph, self.origins, self.backward = edges, graph, origins, direction == "backward"
        self.first_source, self.first_sink = map(np.uint32, origins.ends.firsts(direction))
        self.tracer = Tracer(graph, summaries, Cut(), "matched", direction, MOVES_PER_STEP * MAX_STEPS)

    def reached(self, seeds: U32) -> U32:
        """Every node that the seeds reach, nearest first."""
        nodes = self.tracer.reached(seeds + self.first_source) - self.first_sink  # those before the sinks wrap round
        return nodes[nodes < self.origins.ends.nodes]

    def witness(self, seeds: U32, sink: int) -> LabelledWitnesses | None:
        found = self.tracer.witness(seeds + self.first_source, sink + int(self.first_sink))
        return None if found is None else self._told(found)

    def witnesses(self, sources: Seeds, sinks: U32 | None, reached: U32, limit: int) -> LabelledWitnesses:
        sinks = np.arange(self.origins.ends.nodes, dtype=np.uint32) if sinks is None else sinks
        seeds = Seeds(sources.ptr, sources.nodes + self.first_source)
        return self._told(self.tracer.witnesses(seeds, sinks + self.first_sink, reached, limit))

    def _told(self, found: Witnesses) -> LabelledWitnesses:
        moved = np.flatnonzero((found.via != START) & (found.via != SUMMARY))
        walk = np.full(len(found.node), NONE, np.uint32)
        walk[moved] = self.origins.walk[self._product_edges(found, moved)]
        shown = np.ones(len(walk), bool)
        shown[moved] = walk[moved] != NONE
        walk, is_edge = walk[shown], walk[shown] != NONE
        label, index = np.full((2, len(walk)), NONE, np.uint32)
        label[is_edge], index[is_edge] = (it[walk[is_edge] >> 1] for it in (self.edges.labels, self.edges.site))
        ptr = np.concatenate(([0], np.cumsum(shown)))[found.ptr]
        node, via = self.origins.node[found.node[shown]], np.where(is_edge, np.uint8(PLAIN), found.via[shown])
        return LabelledWitnesses(found.source, ptr, node, via, index, label, is_edge & (walk & 1 != self.backward))

    def _product_edges(self, found: Witnesses, steps: np.ndarray) -> np.ndarray:
        """The edge of each of these steps. Edges are sorted by their ends, and parallel ones by kind and site."""
        graph = self.graph
        tail, head, kind = found.node[steps - 1], found.node[steps], found.via[steps].astype(np.uint32)
        site = np.where(kind == PLAIN, np.uint32(0), found.site[steps])
        if self.backward:
            tail, head, kind = head, tail, np.where(kind == PLAIN, kind, CALL + RETURN - kind)
        ends = pack_ends(tails_of(graph), graph.col_idx)

        def keys(own_ends: np.ndarray, kinds: np.ndarray, sites: U32) -> np.ndarray:
            return pack_ends(
                np.searchsorted(ends, own_ends) * 2 + (kinds >> 1), (kinds & 1).astype(np.uint32) << 31 | sites
            )

        return np.searchsorted(keys(ends, graph.kind, graph.site), keys(pack_ends(tail, head), kind, site))
