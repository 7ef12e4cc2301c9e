"""Witnesses of a query that is solved on its chop: traced there, and then told as the whole graph has them."""

import threading
from dataclasses import replace
from typing import Self

import numpy as np

from dyetrace.kernels.common import CALL, JUMP, NONE, PLAIN, RETURN, U32, pack_ends
from dyetrace.stages.model import Cut, Seeds
from dyetrace.stages.solver import DROPPED, Chop, Summaries, shrink, summarize, tails_of

from .arcs import reversed_kinds
from .tracer import Tracer, Witnesses


class ChopTracer:
    """As Tracer, for sources and sinks that the chop was made for."""

    def __init__(self, chop: Chop, tracer: Tracer) -> None:
        self.chop, self.tracer = chop, tracer
        self._avoiding: dict[tuple[bytes, bool], Self] = {}
        self._lock = threading.Lock()

    @classmethod
    def of(cls, chop: Chop, summaries: Summaries | None) -> Self:
        graph, tracer = chop.graph, Tracer(chop.graph, summaries, Cut(), chop.between.paths, chop.between.direction)
        if graph.kind is not chop.kind and chop.between.direction == "forward":
            tails, tracer.kinds = tails_of(graph), tracer.kinds.copy()
            tracer.kinds[np.arange(len(tails)) - graph.row_ptr[tails] + tracer.arcs.ptr[tails]] = chop.kind
        return cls(chop, tracer)

    def avoiding(self, nodes: U32, needs_jumps: bool = True) -> Self:
        """The queries that share a chop all ask this, so the answer is kept. A chop without jumps is far smaller."""
        if not np.isin(self.chop.origin, nodes).any():
            return self
        with self._lock:
            if (key := (nodes.tobytes(), needs_jumps)) not in self._avoiding:
                kind = self.chop.kind if needs_jumps else np.where(self.chop.kind == JUMP, DROPPED, self.chop.kind)
                rest = replace(self.chop, kind=kind.astype(np.uint8, copy=False)).without(nodes)
                summaries = None if rest.between.paths == "any" else summarize(shrink(rest.graph, Cut()))
                self._avoiding[key] = self.of(rest, summaries)
            return self._avoiding[key]

    def reached(self, seeds: U32) -> U32:
        """Only nodes of the chop."""
        return self.chop.origin[self.tracer.reached(self.chop.own(seeds))]

    def witnesses(self, sources: Seeds, sinks: U32 | None, reached: U32, limit: int) -> Witnesses:
        seeds = Seeds(sources.ptr, self.chop.own(sources.nodes))
        return self.told(self.tracer.witnesses(seeds, None if sinks is None else self.chop.own(sinks), reached, limit))

    def told(self, found: Witnesses) -> Witnesses:
        """A step along an inlined call or return gets its kind and its site back."""
        graph, steps = self.chop.graph, np.flatnonzero(found.via == PLAIN)
        if graph.kind is self.chop.kind:
            return replace(found, node=self.chop.origin[found.node])
        backward = self.chop.between.direction == "backward"
        ends, plain = (found.node[steps - 1], found.node[steps]), np.flatnonzero(graph.kind == PLAIN)
        taken = pack_ends(*(ends[::-1] if backward else ends))
        edges = plain[np.searchsorted(pack_ends(tails_of(graph)[plain], graph.col_idx[plain]), taken)]
        kind, via, site = self.chop.kind[edges], found.via.copy(), found.site.copy()
        via[steps] = reversed_kinds(kind) if backward else kind
        site[steps] = np.where((kind == CALL) | (kind == RETURN), graph.site[edges], np.uint32(NONE))
        return Witnesses(found.source, found.ptr, self.chop.origin[found.node], via, site)
