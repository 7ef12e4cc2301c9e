"""Witnesses whose steps are edges of the input, with their labels. Those of a product are traced there first."""

from dataclasses import dataclass, replace

import numpy as np

from dyetrace.kernels.common import CALL, NONE, PLAIN, RETURN, U32, Graph, pack_ends
from dyetrace.stages.grammar import Origins
from dyetrace.stages.languages import Input
from dyetrace.stages.model import Cut, Direction, Paths, Seeds
from dyetrace.stages.solver import Chop, Summaries

from .arcs import START, SUMMARY, reversed_kinds
from .chopped import ChopTracer
from .tracer import MAX_STEPS, Tracer, Witnesses

MOVES_PER_STEP = 8  # allowed in the product for each step that is shown, as empty moves are not


@dataclass(frozen=True)
class LabelledWitnesses(Witnesses):
    """Each step is a start, one edge, or a part that stays folded."""

    label: U32  # the edge's mask, or 0. If `literal`, its label's number, or NONE
    index: U32  # of a plain edge, or NONE
    against: np.ndarray  # whether the step goes from its edge's head to its tail
    literal: bool  # the graph has a grammar, so no step is a call or a return
    proved: np.ndarray | None = None  # by witness, where the answer is a superset: whether every language accepts it


def with_labels(found: Witnesses, graph: Graph, cut: Cut, direction: Direction) -> LabelledWitnesses:
    """For witnesses in a graph that has no grammar."""
    steps, edges = _edges_taken(found, graph, cut, direction)
    return _on_edges(found, steps, graph.labels[edges], graph.site[edges])


def _on_edges(found: Witnesses, steps: np.ndarray, labels: U32, sites: U32) -> LabelledWitnesses:
    label, index = np.zeros(len(found.node), np.uint32), np.full(len(found.node), NONE, np.uint32)
    label[steps], index[steps] = labels, np.where(found.via[steps] == PLAIN, sites - np.uint32(1), NONE)
    columns = found.source, found.ptr, found.node, found.via, found.site
    return LabelledWitnesses(*columns, label, index, np.zeros(len(label), bool), literal=False)


def _edges_taken(found: Witnesses, graph: Graph, cut: Cut, direction: Direction) -> tuple[np.ndarray, np.ndarray]:
    """The steps that are edges, and for each the first edge with its ends, kind and site that is not ignored."""
    steps = np.flatnonzero((found.via != START) & (found.via != SUMMARY))
    tail, head, kind = found.node[steps - 1], found.node[steps], found.via[steps]
    if direction == "backward":
        tail, head, kind = head, tail, reversed_kinds(kind)
    rows = np.unique(tail)
    degrees = (graph.row_ptr[rows + 1] - graph.row_ptr[rows]).astype(np.int64)
    edges = np.repeat(graph.row_ptr[rows + 1] - np.cumsum(degrees), degrees) + np.arange(degrees.sum())
    is_usable = graph.labels[edges] & cut.ignored_labels == 0
    edges, ends = edges[is_usable], pack_ends(np.repeat(rows, degrees), graph.col_idx[edges])[is_usable]

    def keys(own_ends: np.ndarray, kinds: np.ndarray, sites: U32) -> np.ndarray:
        """They ascend as a row's edges do."""
        sites = np.where((kinds == CALL) | (kinds == RETURN), sites, np.uint32(0))
        return pack_ends(
            np.searchsorted(ends, own_ends) * 2 + (kinds >> 1), (kinds & 1).astype(np.uint32) << 31 | sites
        )

    known = keys(ends, graph.kind[edges], graph.site[edges])
    return steps, edges[np.searchsorted(known, keys(pack_ends(tail, head), kind, found.site[steps]))]


class LabelledTracer:
    """As Tracer, in the nodes of the input. `graph` is a product, and the summaries are its own or its chop's."""

    def __init__(
        self,
        given: Input,
        graph: Graph,
        origins: Origins,
        summaries: Summaries | None,
        paths: Paths,
        direction: Direction,
        chop: Chop | None = None,
    ) -> None:
        self.given, self.graph, self.origins, self.direction = given, graph, origins, direction
        self.first_source, self.first_sink = map(np.uint32, origins.ends.firsts(direction))
        self.tracer = Tracer(
            chop.graph if chop else graph, summaries, Cut(), paths, direction, MOVES_PER_STEP * MAX_STEPS
        )
        self._whole = ChopTracer(chop, self.tracer) if chop else self.tracer

    def reached(self, seeds: U32) -> U32:
        """Every node that the seeds reach, nearest first."""
        nodes = self._whole.reached(seeds + self.first_source) - self.first_sink  # those before the sinks wrap round
        return nodes[nodes < self.origins.ends.nodes]

    def witness(self, seeds: U32, sink: int) -> LabelledWitnesses | None:
        if sink not in self.reached(seeds):
            return None
        source = Seeds(np.array([0, len(seeds)], np.uint32), seeds)
        return self.witnesses(source, np.array([sink], np.uint32), np.ones(1, np.uint32), 1)

    def witnesses(self, sources: Seeds, sinks: U32 | None, reached: U32, limit: int) -> LabelledWitnesses:
        sinks = np.arange(self.origins.ends.nodes, dtype=np.uint32) if sinks is None else sinks
        return self._told(self._whole.witnesses(self._placed(sources), sinks + self.first_sink, reached, limit))

    def between(self, sources: Seeds, goals: Seeds) -> LabelledWitnesses:
        """As Tracer.between."""
        return self._told(
            self.tracer.between(self._placed(sources), replace(goals, nodes=goals.nodes + self.first_sink))
        )

    def _placed(self, sources: Seeds) -> Seeds:
        return replace(sources, nodes=sources.nodes + self.first_source)

    def _told(self, found: Witnesses) -> LabelledWitnesses:
        """Without the moves that take no edge."""
        moves, taken = _edges_taken(found, self.graph, Cut(), self.direction)
        walk, shown = np.full(len(found.node), NONE, np.uint32), np.ones(len(found.node), bool)
        walk[moves] = self.origins.walk[taken]
        shown[moves] = walk[moves] != NONE
        ptr, walk = np.concatenate(([0], np.cumsum(shown)))[found.ptr], walk[shown]
        told = Witnesses(found.source, ptr, self.origins.node[found.node[shown]], found.via[shown], found.site[shown])
        steps, edges = np.flatnonzero(walk != NONE), self.given.edges
        labels, sites = edges.labels[walk[steps] >> 1], edges.site[walk[steps] >> 1]
        if not self.given.grammar:
            return _on_edges(told, steps, labels, sites)
        none, label, index = np.full((3, len(walk)), NONE, np.uint32)
        label[steps], index[steps], told.via[steps] = labels, sites, PLAIN
        against = (walk != NONE) & (walk & 1 != (self.direction == "backward"))
        return LabelledWitnesses(told.source, ptr, told.node, told.via, none, label, index, against, literal=True)
